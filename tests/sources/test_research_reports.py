import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.sources.research import looks_like_report, read_report

A, B, C = "https://a.example/x_(y)?utm=1&copy=2", "https://b.example/热泵", "https://c.example/"


def cited(text):
    return {claim.text: claim.urls for claim in read_report(text).claims}


def test_inline_links_with_an_apa_list():
    assert cited(f"""# Heat pumps: a review

This report compares heat pumps. Is one worth it?

## 2. Running costs

Pumps cut bills by 30% ([Ng, 2025]({A}); [Ito, 2024]({B})). A [field trial]({C}) found pumps to be quiet.
Pumps fail rarely (Ito et al., 2024).

## References

- Ng, A. (2025). Bills of many households. [{A}]({A})
- Ito, B. (2024). Pumps in the cold north. {B}
""") == {
        "Running costs: Pumps cut bills by 30%.": [A, B],
        "Running costs: A field trial found pumps to be quiet.": [C],
        "Running costs: Pumps fail rarely.": [B],
    }


@pytest.mark.parametrize(
    "sources",
    [
        f"## Sources\n\n1. [Bills [2025]]({A})\n2. [Cold]({B})\n3. [Noise]({C})",
        f"### Sources\n[1] Bills: {A}\n[2] Cold: {B}\n[3] Noise: {C}.",
        f"**References:**\n\n1. Bills\n   {A}\n1. Cold\n   {B}\n1. Noise\n   {C}",
        f"[1]: {A}\n[2]: {B}\n[3]: {C}",
        f"## Works cited\n### Studies\n- [1] <{A}>\n### Blogs\n- [2] {B}\n- [3] {C}",
    ],
)
def test_numbered_markers_with_any_kind_of_list(sources):
    body = "# Pumps\n\nPumps cut bills [1]. Pumps work in frost.[2][3] Pumps last 20 years [1-2], [3].\n\n"
    assert cited(f"{body}Many pumps are sold as `kit[1]` today.\n\n{sources}") == {
        "Pumps cut bills.": [A],
        "Pumps work in frost.": [B, C],
        "Pumps last 20 years.": [A, B, C],
        "Many pumps are sold as kit[1] today.": [],
    }


def test_sources_under_each_section_stay_with_their_section():
    assert cited(f"""# Pump makers

## Boreal
Their factory employs 900 people.

### Sources
- Boreal prices : {A}
- Inside the factory : {B}

## Zephyr
The company doubled its exports.

### Sources
- Exports: {C}

## Conclusion
Both pump makers are growing.
""") == {
        "Boreal: Their factory employs 900 people. (From: Pump makers)": [B, A],
        "Zephyr: The company doubled its exports. (From: Pump makers)": [C],
        "Both pump makers are growing.": [],
    }


def test_sections_that_each_count_from_one():
    section = "## {0}\nPumps sell well in {0} [1].\n\nSources:\n[1] Sales: {1}\n\n"
    assert list(cited(section.format("Oslo", A) + section.format("Riga", C)).values()) == [[A], [C]]


def test_tables_and_lists_carry_what_introduces_them():
    assert cited(f"""# Pumps

**Table 1: Pumps by price**

| Model | Price | Note |
|---|---|---|
| Boreal | $900 [^p] | - |

Good pumps have:
- a quiet fan
- a timer ([Ng, 2025]({C}))

* **Boreal pumps**:
  - Output: 9 kW

```
Code is not a claim about pumps.
```

[^p]: Prices, {A}
""") == {
        "Pumps by price: Model: Boreal; Price: $900": [A],
        "Good pumps have: a quiet fan; a timer": [C],
        "Boreal pumps: Output: 9 kW": [],
    }


def test_a_sentence_that_points_back_stays_with_the_one_it_points_at():
    text = f"# Pumps\n\nDr. Ng tested 3.5 kW pumps, e.g. Boreal's. They froze at night ({C})."
    text += " Pumps need no flue."
    assert cited(text) == {
        "Dr. Ng tested 3.5 kW pumps, e.g. Boreal's. They froze at night.": [C],
        "Pumps need no flue.": [],
    }


def test_chinese():
    assert cited(f"""# 热泵市场研究

本报告分析热泵市场。

## 一、成本

**热泵**可节省三成电费[1]。北方的热泵销量翻倍【2】。

## 参考文献

[1] 电费调查：{A}
[2] 销量：{B}
""") == {"成本: 热泵可节省三成电费。": [A], "成本: 北方的热泵销量翻倍。": [B]}


def test_indonesian_in_plain_text():
    text = f"""Pasar Pompa Panas

Biaya

    Harga pompa sekitar Rp. 9 juta [1]. Penjualan pompa naik 12% [2].

Daftar Pustaka
1. Survei harga, {A}
2. Data penjualan, {C}
"""
    assert read_report(text).title == "Pasar Pompa Panas"
    assert cited(text) == {
        "Biaya: Harga pompa sekitar Rp. 9 juta.": [A],
        "Biaya: Penjualan pompa naik 12%.": [C],
    }


def test_a_section_called_sources_that_cites_nothing_is_content():
    assert list(cited("# Iron\n\n## Sources\n\nLentils are rich in iron.")) == [
        "Sources: Lentils are rich in iron."
    ]


def test_the_given_title_serves_a_report_that_starts_with_its_introduction():
    report = read_report("# Introduction\n\nSales **doubled** last year.", "Heat pumps")
    assert [(claim.text, claim.quote) for claim in report.claims] == [
        ("Sales doubled last year. (From: Heat pumps)", "Sales **doubled** last year")
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Pumps cut bills by a third ({A}). Pumps work in frost ({C}).", True),
        (f"# Pumps\n\nPumps cut bills by a third [1].\n\nSources\n1. {A}", True),
        ("# Diary\n\nWent for a walk in the hills today.", False),
        ("# Pumps\n\n## Costs\n\n" + "Pumps cut the bills by a third. " * 3, True),
        (f"# Sends it\nimport httpx\nreply = httpx.get('{A}', with all the usual options set)\n", False),
        (f"{A}\n{C}\n", False),
        (f'[{{"role": "user", "content": "Please compare {A} with {C} for me."}}]', False),
    ],
)
def test_what_looks_like_a_report(text, expected):
    assert looks_like_report(text) is expected


PIECES = [
    "# ",
    "## Sources",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "|a|b|\n|-|-|\n",
    "|",
    "[1]",
    f"[x]({A})",
    C,
    "(",
    ")",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "Pumps cut our bills. ", "**", "`", "：", "\ue001"]), max_size=25))
def test_any_markdown_gives_clean_claims_that_cite_only_its_addresses(pieces):
    text = "".join(pieces)
    for claim in read_report(text).claims:
        assert claim.text.strip() and not set(claim.text) & set("\ue000\ue001\ue002\ue003")
        assert all(url[:18] in text for url in claim.urls)


def test_a_raised_number_cites_unless_it_is_a_power():
    text = "# Pumps\n\nA pump heats 90 m<sup>2</sup> of floor.<sup>1</sup>\n\n## Sources\n"
    (claim,) = read_report(text + "1. https://a.example/\n2. https://b.example/\n").claims
    assert claim.urls == ["https://a.example/"]


def test_a_report_without_a_title_is_not_named_after_its_first_section():
    text = (
        "# Introduction\n\n## Zephyr\n\nZephyr sells most pumps.\n\n## Boreal\n\nExports doubled last year."
    )
    assert list(cited(text)) == ["Zephyr: Zephyr sells most pumps.", "Boreal: Exports doubled last year."]

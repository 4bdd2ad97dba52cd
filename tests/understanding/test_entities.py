import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.understanding.entities import entity_key, find_entities
from engram.understanding.relations import named_relations, relations_in


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("My sister Ines is allergic to walnuts", ["Ines"]),
        ("Mara leads billing", ["Mara"]),
        ("Harbor uses PostgreSQL 16 and runs on AWS", ["Harbor", "PostgreSQL", "AWS"]),
        ("Harbor's database is Postgres", ["Harbor", "Postgres"]),
        ("Project Harbor ships in March", ["Harbor"]),
        ("I moved from New York to São Paulo", ["New York", "São Paulo"]),
        ("Dr. Rao works at Bank of America", ["Dr. Rao", "Bank of America"]),
        ("We use Node.js, C++ and iOS", ["Node.js", "C++", "iOS"]),
        ("aku tinggal di Bandung dengan Rina", ["Bandung", "Rina"]),
        ("my cat is called mochi", ["mochi"]),
        ("my sister maya lives in lisbon", ["maya", "lisbon"]),
        ("priya is my boss", ["priya"]),
        ("had lunch with tomas, he works at monzo", ["tomas", "monzo"]),
        ("my wife doesnt eat meat and my dog pooped", []),
        ("adikku suka kopi", []),
        ("Will is my brother", ["Will"]),
        ("Dinner is at 7 on Friday", []),
        ("Staging uses port 6543", []),
        ("It's fine. That's all. Let's go", []),
        ("Always answer in English", []),
        ("Ten Tips For Better Sleep", []),
        ("see https://example.com/Harbor or /srv/Atlas", []),
    ],
)
def test_new_names(text, names):
    assert find_entities(text, {}) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("what do we know about harbor?", ["Harbor"]),
        ("we moved to nodejs in sao paulo", ["Node.js", "São Paulo"]),
        ("年糕每周三去看兽医", ["年糕"]),
        ("I will eat an apple", []),
    ],
)
def test_known_names_keep_their_spelling(text, names):
    known = {entity_key(name): name for name in ("Harbor", "Node.js", "São Paulo", "Apple", "Will", "年糕")}
    assert find_entities(text, known) == names


def test_keys_join_spellings_and_nothing_else():
    assert {entity_key(name) for name in ("the Harbor project", "Project Harbor", "harbor's")} == {"harbor"}
    assert entity_key("Acme, Inc.") == entity_key("ACME")
    assert len({entity_key(name) for name in ("C", "C++", "C#", "カキ", "ガキ")}) == 5


PIECES = ["Harbor", "Dr.", "New", "York", "of", "my", "is", "’s", "İ", "年", " ", " ", ". ", "\n", "-", "_"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_names_are_distinct_parts_of_the_text_and_are_found_again(text):
    names = find_entities(text, {})
    known = {entity_key(name): name for name in names}
    assert all(name in text for name in names)
    assert len(known) == len(names)
    assert "" not in known
    assert bool(find_entities(text, known)) == bool(names)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("My older sister, Maya, paints", {"sister": "Maya"}),
        ("my mum's name is odile", {"mother": "odile"}),
        ("Priya is my manager", {"boss": "Priya"}),
        ("I have a dog called Biscuit", {"dog": "Biscuit"}),
        ("adikku namanya rina", {"adik": "rina"}),
        ("Rina itu istri saya", {"istri": "Rina"}),
        ("Biscuit is my sister's dog", {}),
        ("My sister is Swedish", {}),
        ("My sister is in Leeds", {}),
        ("His sister Maya paints", {}),
    ],
)
def test_relations_that_are_given_a_name(text, named):
    assert named_relations(text, find_entities(text, {})) == named


@pytest.mark.parametrize("relative", ["sister in law", "sister-in-law"])
def test_a_sister_in_law_is_no_sister(relative):
    assert "sister" not in relations_in(f"My {relative} keeps goats")


@pytest.mark.parametrize("known", [{}, {"jan": "Jan"}])
def test_a_month_beside_its_day_is_no_name(known):
    for text in ("physio moved to jan 6", "It is on Jan. 6th", "due on the 6th of Jan", "voy el 3 de Julio"):
        assert find_entities(text, known) == []
    assert find_entities("my brother Jan is 6", known) == ["Jan"]

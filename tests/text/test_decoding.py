import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.base.errors import BadInput
from engram.text.decoding import JSON_NESTING, decode, load_json, unfenced

WESTERN = "title,url\nCafé “crème” – 5 €,https://example.com/\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_way_of_saving_gives_the_same_text(encoding, line_end):
    assert decode(WESTERN.replace("\n", line_end).encode(encoding)) == WESTERN


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_chinese_in_utf16_without_a_mark(encoding):
    text = "# 笔记\n\n我们一起在周三讨论了向量检索的方案。\n"
    assert decode(text.encode(encoding)) == text


def test_a_few_broken_bytes_do_not_spoil_utf8():
    data = "向量检索 naïve ".encode() + "🛠".encode()[:2] + b" caf\xe9"
    assert decode(data) == "向量检索 naïve \ufffd café"


def test_a_declared_encoding_is_used_and_an_undeclared_one_is_not_guessed():
    page = '<meta charset="windows-1251"><a>Закладки пользователя</a>'
    assert decode(page.encode("cp1251")) == page
    with pytest.raises(BadInput, match="Save the file as UTF-8"):
        decode("Закладки пользователя".encode("cp1251"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7\n", "PDF"),
        (b"mozLz40\0abc", "Firefox"),
        (bytes(range(256)) * 8, "not a text"),
        (bytes(99), "not a text"),
    ],
)
def test_binary_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data)


@settings(derandomize=True, max_examples=200)
@given(st.binary(max_size=200))
def test_any_bytes_give_storable_text_or_a_clear_error(data):
    try:
        text = decode(data)
    except BadInput:
        return
    assert "\r" not in text and b"\0" not in text.encode()


def test_broken_json_is_reported_with_its_place():
    with pytest.raises(BadInput, match="line 2, column 7"):
        load_json('{"a": 1,\n "b": oops}')


@pytest.mark.parametrize("depth", [JSON_NESTING + 1, 500_000])
def test_nesting_past_the_limit_is_refused(depth):
    assert load_json("[" * JSON_NESTING + "]" * JSON_NESTING)
    with pytest.raises(BadInput, match="nested more than"):
        load_json("[" * depth + "]" * depth)


def test_only_a_fence_around_the_whole_file_is_removed():
    assert unfenced("```csv\na,b\n```\n") == "\na,b\n"
    two_blocks = "```\na\n```\ntext\n```\nb\n```"
    assert unfenced(two_blocks) == two_blocks

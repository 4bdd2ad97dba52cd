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


def test_the_start_of_a_file_may_end_inside_a_character():
    assert decode("向量检索 naïve ".encode() + "🛠".encode()[:2]) == "向量检索 naïve \ufffd"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late_in_a_long_file(encoding):
    text = "- The billing service runs on Postgres.\n" * 10_000 + "- The dentist is Dr Müller.\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('<meta charset="windows-1251"><a>Закладки пользователя</a>', "cp1251"),
        ("Закладки пользователя", "cp1251"),
        ("Mieszkam w Łodzi i lubię żółty ser.", "cp1250"),
        ("我们一起在周三讨论了向量检索的方案。", "gbk"),
        ("私はコーヒーが好きです。", "cp932"),
    ],
)
def test_the_code_pages_of_other_languages_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "words", ["naïve", "Iñaki", "½ cup", "però è così", "São Paulo", "It’s £5", "Größe", "„Süßer Spaß“"]
)
@pytest.mark.parametrize("layout", ["{}", "- {}\n", "title,url\n{},https://example.com/a\n"])
def test_a_few_words_of_windows_1252_are_read(words, layout):
    assert decode(layout.format(words).encode("cp1252")) == layout.format(words)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line", ["Café – naïve", "It’s a “test”", "Я живу в Москве", "我们讨论了方案"])
def test_utf8_with_a_line_from_a_windows_editor_is_read(line, encoding):
    text, added = f"- The billing service runs on Postgres. {line}\n" * 5, "- Zoë’s café costs £5\n"
    assert decode(text.encode(encoding) + added.encode("cp1252")) == text + added


@pytest.mark.parametrize(("words", "encoding"), [("Привет", "cp1251"), ("你好", "gbk"), ("Łódź", "cp1250")])
def test_too_few_words_of_another_code_page_are_refused_rather_than_misread(words, encoding):
    with pytest.raises(BadInput, match="Save the file as UTF-8"):
        decode(("- The billing service runs on Postgres.\n" * 30 + words).encode(encoding))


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

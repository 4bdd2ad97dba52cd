import json
import os
import zipfile
from datetime import UTC

import pytest

from engram.sources import detect
from engram.sources.survey import survey
from tests.support.chats import chatgpt

LINKS = [f"https://a.example/{number}" for number in range(60)]
FILES = {
    "bookmarks": [
        "\n".join(LINKS),
        json.dumps([{"url": url} for url in LINKS], indent=1),
        "url,title\n" + "".join(f'{url},"Two\nlines"\n' for url in LINKS),
        "<DL>" + "".join(f'<DT><A HREF="{url}">A</A>' for url in LINKS),
    ],
    "research": ["# Pumps\n\n" + "".join(f"Pumps cut bills by a third ([Ng]({url})).\n\n" for url in LINKS)],
    "transcripts": [json.dumps([chatgpt("c", *LINKS)])],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("kind", "text"), [pytest.param(kind, text, id=kind) for kind, texts in FILES.items() for text in texts]
)
def test_a_large_file_is_told_by_its_beginning_whatever_its_name(tmp_path, monkeypatch, kind, text, encoding):
    monkeypatch.setattr(detect, "_HEAD_BYTES", 1_000)
    monkeypatch.setattr(detect, "_LARGE_BYTES", 1_000)
    (tmp_path / "download.bin").write_text(text, encoding=encoding)
    (entry,) = survey([tmp_path / "download.bin"], None, UTC)
    assert (entry.kind, entry.problems) == (kind, [])


def test_other_files_are_skipped_in_a_folder_and_refused_when_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "letter.docx", "w") as archive:
        archive.writestr("word/document.xml", "")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "ours.md").write_text(FILES["research"][0] + "<!-- engram:generated -->\n")
    (tmp_path / "links.txt.crdownload").write_text(LINKS[0])
    entries = list(survey([tmp_path, tmp_path / "letter.docx"], None, UTC))
    assert [(entry.path.name, entry.skipped, bool(entry.error)) for entry in entries] == [
        ("empty.csv", True, True),
        ("letter.docx", True, True),
        ("ours.md", True, True),
        ("letter.docx", False, True),
    ]


def test_a_pipe_is_refused_instead_of_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for kind in (None, "workspace"):
        (entry,) = survey([tmp_path / "pipe"], kind, UTC)
        assert "not a regular file" in entry.error


def test_as_overrides_detection(tmp_path):
    (tmp_path / "note.md").write_text("- The hive is painted blue\n")
    kinds = (None, "research", "workspace", "bookmarks")
    assert [entry.kind for kind in kinds for entry in survey([tmp_path / "note.md"], kind, UTC)] == [
        None,
        "research",
        "workspace",
        None,
    ]

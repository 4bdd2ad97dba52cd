import json
import re
from pathlib import Path

from benchmarks import context, made_up, recall, running
from benchmarks.corpora import locomo


def test_the_benchmarks_score_a_hit_and_a_miss(world, tmp_path):
    said = [("Ana", "I adopted a parrot called Pixel."), ("Ben", "I sold my van to a baker.")]
    conversation = {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": name, "dia_id": f"D1:{n}", "text": t} for n, (name, t) in enumerate(said, 1)
        ],
    }
    qa = [
        {"question": "What pet has Ana?", "evidence": ["D1:1; D9:9"], "category": 4},
        {"question": "quantum chromodynamics", "evidence": ["D1:2"], "category": 1},
        {"question": "What pet has Ben?", "evidence": ["D1:1"], "category": 5},
    ]
    (tmp_path / "locomo.json").write_text(
        json.dumps([{"sample_id": "c", "conversation": conversation, "qa": qa}])
    )
    (corpus,) = locomo(tmp_path / "locomo.json")
    world.context(running.session_for(corpus))
    running.send(world, corpus)
    world.settle()
    assert recall.engram_shares(world, corpus) == [1, 0]
    assert list(context.evidence_shares(world, corpus)) == [1, 0]


def test_the_made_up_data_is_as_large_and_as_separate_as_the_docs_say():
    held_out = set(made_up.lines("unrelated_held_out"))
    assert len(held_out) >= 100 and not held_out & set(made_up.lines("unrelated_tuning"))
    assert len({item["title"] for item in made_up.bookmarks(context.BOOKMARKS)}) == 4_000


def test_no_other_test_imports_a_benchmark():
    """Benchmarks import `tests/support`, so the other way would make a circle."""
    files = list((Path(__file__).parents[2] / "tests").rglob("*.py"))
    importing = re.compile(r"(?m)^\s*(from|import) benchmarks\b")
    assert files and [file.name for file in files if importing.search(file.read_text())] == []

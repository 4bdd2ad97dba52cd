"""The model-labelled replies that corrections are trained and tested on."""

from dataclasses import dataclass
from pathlib import Path

TRAIN = Path(__file__).with_name("data") / "corrections_train.txt"
HELD_OUT = TRAIN.with_name("corrections_held_out.txt")


@dataclass(frozen=True)
class Example:
    assistant: str
    text: str
    correction: bool
    wrong: str = ""
    right: str = ""


def read_examples(path: Path) -> list[Example]:
    examples, assistant = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(">"):
            assistant = line[1:].strip()
        elif line.startswith(("+", "-")):
            text, *values = (part.strip() for part in line[1:].split("|"))
            examples.append(Example(assistant, text, line[0] == "+", *values))
    return examples

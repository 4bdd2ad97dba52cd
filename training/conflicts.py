"""Fits the classifier of reworded conflicts on the tuning pairs.

python -m training.conflicts
"""

import json
from pathlib import Path

import numpy as np

from engram.domain.vectors import Encode
from engram.inference.embed.local import english_encoder
from engram.understanding.conflicts import reworded
from training.fit import fit_linear

PAIRS = Path(__file__).parents[1] / "benchmarks" / "data" / "conflicts_tuning.jsonl"
STATEMENTS = Path(__file__).with_name("statements_data") / "train" / "keep.txt"
C = 3.0
LEAST_WEIGHT = 0.1
THRESHOLD = 0.74
"""Above one half, because a needless question costs the user more than a missed one."""


def neighbours(encode: Encode) -> list[dict[str, str]]:
    """Everyday statements that happen to be alike, all taken to be compatible.

    Without them the classifier learns that half of all similar sentences conflict.
    """
    lines = STATEMENTS.read_text(encoding="utf-8").replace("[", "").replace("]", "").splitlines()
    texts = sorted({line for line in lines if line and not line.startswith("#")})
    vectors = encode(texts)
    cosines = vectors @ vectors.T
    pairs = {
        (min(row, other), max(row, other))
        for row in range(len(texts))
        for other in np.argsort(-cosines[row])[1:5].tolist()
        if cosines[row, other] >= 0.4
    }
    return [{"a": texts[one], "b": texts[other], "label": "compatible"} for one, other in sorted(pairs)]


def main() -> None:
    encode = english_encoder()
    pairs = [json.loads(line) for line in PAIRS.read_text(encoding="utf-8").splitlines()] + neighbours(encode)
    examples = [
        (measured, pair["label"] == "conflict")
        for pair in pairs
        if (measured := reworded.features(pair["a"], pair["b"], encode))
    ]
    model = fit_linear([measured for measured, _ in examples], None, [label for _, label in examples], c=C)
    weights = {
        name: round(weight, 2) for name, weight in model.weights.items() if abs(weight) >= LEAST_WEIGHT
    }
    fitted = {"weights": weights, "bias": round(model.bias, 3), "threshold": THRESHOLD}
    reworded.WEIGHTS.write_text(json.dumps(fitted) + "\n", encoding="utf-8")
    print(f"Fitted on {len(examples)} of {len(pairs)} pairs.")


if __name__ == "__main__":
    main()

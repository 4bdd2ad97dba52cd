"""Fits the classifier of reworded conflicts on the tuning pairs.

python -m training.conflicts
"""

import json
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from engram.domain.vectors import Encode
from engram.inference.embed.local import english_encoder
from engram.understanding.conflicts import reworded
from training.classifier.examples import WRITTEN, written

PAIRS = Path(__file__).parents[1] / "benchmarks" / "data" / "conflicts_tuning.jsonl"
C = 3.0
LEAST_WEIGHT = 0.1
THRESHOLD = 0.74
"""Above one half, because a needless question costs the user more than a missed one."""


def neighbours(encode: Encode) -> list[dict[str, str]]:
    """Everyday statements that happen to be alike, all taken to be compatible.

    Without them the classifier learns that half of all similar sentences conflict.
    """
    texts = sorted({example.text for example in written([WRITTEN / "statements.txt"]) if example.marks})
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
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([measured for measured, _ in examples])
    model = LogisticRegression(C=C, max_iter=2000).fit(matrix, [label for _, label in examples])
    named = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    weights = {name: round(weight, 2) for name, weight in named if abs(weight) >= LEAST_WEIGHT}
    fitted = {"weights": weights, "bias": round(float(model.intercept_[0]), 3), "threshold": THRESHOLD}
    reworded.WEIGHTS.write_text(json.dumps(fitted) + "\n", encoding="utf-8")
    print(f"Fitted on {len(examples)} of {len(pairs)} pairs.")


if __name__ == "__main__":
    main()

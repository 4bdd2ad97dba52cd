"""Fits the two models behind corrections: `python -m training.corrections`.

One finds the pair of values that a reply swaps; the other says whether the reply is a correction at all.
Thresholds come from cross-validation on the training examples.
"""

from collections.abc import Sequence

import numpy as np

from engram.domain.vectors import Encode
from engram.inference.embed.local import english_encoder
from engram.understanding.corrections import contrast, signals
from engram.understanding.corrections.wording import own_words
from engram.understanding.corrections.words import read_words
from engram.understanding.linear import Classifier, Linear
from training.correction_examples import TRAIN, Example, read_examples
from training.fit import fit_linear, with_thresholds

C = 10.0
VECTOR_SCALE = 0.5
PRECISION = 0.905
"""It comes before recall: the observer still learns what a missed correction states."""
FOLDS = 8


def fit_contrast(examples: Sequence[Example], encode: Encode | None) -> Linear:
    features, labels = [], []
    for example in examples:
        if example.correction:
            wrong, right = (
                {word.key for word in read_words(value)} for value in (example.wrong, example.right)
            )
            for pair in contrast.pairs(own_words(example.text), example.assistant, encode):
                features.append(pair.features)
                labels.append(pair.old.key in wrong and pair.new.key in right)
    return fit_linear(features, None, labels, c=0.5)


def lowest_threshold(probabilities: Sequence[float], labels: Sequence[bool]) -> float:
    scores, truth = np.array(probabilities), np.array(labels)
    return next(step / 100 for step in range(50, 100) if truth[scores >= step / 100].mean() >= PRECISION)


def fit_signals(examples: Sequence[Example], encode: Encode | None) -> tuple[Linear, float]:
    """The model and its threshold. The replies to one message stay in one fold."""
    read = [
        signals.features(signals.opening(example.text), example.assistant, encode) for example in examples
    ]
    vectors = np.array([vector for _, vector in read], dtype=np.float32) if encode else None
    labels = [example.correction for example in examples]

    def fit_on(rows: list[int]) -> Linear:
        some = None if vectors is None else vectors[rows]
        return fit_linear(
            [read[row][0] for row in rows],
            some,
            [labels[row] for row in rows],
            c=C,
            vector_scale=VECTOR_SCALE,
        )

    messages = list(dict.fromkeys(example.assistant for example in examples))
    folds = [messages.index(example.assistant) % FOLDS for example in examples]
    models = [fit_on([row for row, own in enumerate(folds) if own != fold]) for fold in range(FOLDS)]
    unseen = [models[fold].probability(*row) for fold, row in zip(folds, read, strict=True)]
    threshold = lowest_threshold(unseen, labels)
    accepted = [label for label, probability in zip(labels, unseen, strict=True) if probability >= threshold]
    print(
        f"{'With' if encode else 'Without'} the encoder, cross-validated at {threshold}: "
        f"precision {sum(accepted) / len(accepted):.3f}, recall {sum(accepted) / sum(labels):.3f}"
    )
    return fit_on(list(range(len(examples)))), threshold


def main() -> None:
    examples, encode = read_examples(TRAIN), english_encoder()
    Classifier(fit_contrast(examples, encode), fit_contrast(examples, None)).save(contrast.WEIGHTS)
    (full, full_threshold), (plain, plain_threshold) = (
        fit_signals(examples, each) for each in (encode, None)
    )
    with_thresholds(Classifier(full, plain), full_threshold, plain_threshold).save(signals.WEIGHTS)
    print(f"Fitted on {len(examples)} replies.")


if __name__ == "__main__":
    main()

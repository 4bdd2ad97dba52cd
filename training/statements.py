"""Fits the classifier that says whether a statement is worth remembering: `python -m training.statements`."""

from dataclasses import dataclass

from engram.embed.local import english_encoder
from engram.extract.classifier import Features
from engram.extract.rules import WEIGHTS, read
from training.fit import best_threshold, fit, with_thresholds
from training.statement_examples import Message, messages

C = 10.0
VECTOR_SCALE = 0.7
# Junk costs more than a miss, which recall still finds among the messages.
BETA = 0.7


@dataclass(frozen=True)
class Example:
    text: str
    features: Features
    keep: bool


def examples(message: Message) -> list[Example]:
    """The classifier learns from statements as the rules cut them, since that is what it will be given."""
    found = [
        (statement.span.of(message.text), statement.features) for statement in read(message.text).statements
    ]
    return [Example(text, features, any(key in text for key in message.keys)) for text, features in found]


def main() -> None:
    encode = english_encoder()
    train, held_out = (
        [example for message in part for example in examples(message)]
        for part in (messages("train"), messages("held_out"))
    )
    classifier = fit(
        [example.features for example in train],
        encode([example.text for example in train]),
        [example.keep for example in train],
        c=C,
        vector_scale=VECTOR_SCALE,
    )
    labels = [example.keep for example in held_out]
    vectors = encode([example.text for example in held_out])
    with_vector = [
        classifier.probability(one.features, vector) for one, vector in zip(held_out, vectors, strict=True)
    ]
    without_vector = [classifier.probability(one.features, None) for one in held_out]
    thresholds = (
        best_threshold(with_vector, labels, beta=BETA),
        best_threshold(without_vector, labels, beta=BETA),
    )
    with_thresholds(classifier, *thresholds).save(WEIGHTS)
    print(f"Fitted on {len(train)} statements; thresholds {thresholds} from {len(held_out)} others.")


if __name__ == "__main__":
    main()

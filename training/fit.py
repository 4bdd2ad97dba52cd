"""Fitting an `engram.understanding.linear.Classifier`. Needs the `train` extra."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped]
from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from engram.understanding.linear import Classifier, Features, Linear

_NEGLIGIBLE_WEIGHT = 0.02


def fit_linear(
    features: Sequence[Features],
    vectors: NDArray[np.float32] | None,
    labels: Sequence[bool],
    *,
    c: float = 10.0,
    vector_scale: float = 1.0,
) -> Linear:
    """Logistic regression. A smaller `c` regularises more; a larger `vector_scale` favours the vector."""
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(features)
    names = vectorizer.feature_names_
    if vectors is not None:
        matrix = sparse.hstack([matrix, vectors * vector_scale], format="csr")
    fitted = LogisticRegression(C=c, max_iter=2000).fit(matrix, labels)
    named, dense = np.split(fitted.coef_[0], [len(names)])
    weights = {
        name: float(weight)
        for name, weight in zip(names, named, strict=True)
        if abs(weight) > _NEGLIGIBLE_WEIGHT
    }
    return Linear(weights, (dense * vector_scale).astype(np.float32), float(fitted.intercept_[0]))


def fit(
    features: Sequence[Features],
    vectors: NDArray[np.float32],
    labels: Sequence[bool],
    *,
    c: float = 10.0,
    vector_scale: float = 1.0,
) -> Classifier:
    """Both models, each with a threshold of 0.5."""
    return Classifier(
        fit_linear(features, vectors, labels, c=c, vector_scale=vector_scale),
        fit_linear(features, None, labels, c=c),
    )


def with_thresholds(classifier: Classifier, with_vector: float, without_vector: float) -> Classifier:
    return Classifier(
        replace(classifier.with_vector, threshold=with_vector),
        replace(classifier.without_vector, threshold=without_vector),
    )


def best_threshold(probabilities: Sequence[float], labels: Sequence[bool], *, beta: float = 0.5) -> float:
    """The threshold with the best F-beta on held-out examples. A `beta` under 1 favours precision."""
    scores, truth = np.array(probabilities), np.array(labels)

    def f_beta(threshold: float) -> float:
        accepted = scores >= threshold
        return float((1 + beta**2) * (accepted & truth).sum() / (beta**2 * truth.sum() + accepted.sum()))

    return max((step / 20 for step in range(4, 20)), key=f_beta)

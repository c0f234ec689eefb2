"""Fit what a text's words say about the target: a ridge regression on TF-IDF vectors."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.data.feature import WORDS, Feature
from nearkin.data.words import terms_of, text_of_rows, with_word_scores
from nearkin.geometry.sample import Sample
from nearkin.splits.related import left_by_a_line

_MOST_TERMS = 10_000
_PENALTY = 0.3


def fit_words(
    dataset: Dataset, complete: np.ndarray, sample: Sample
) -> tuple[tuple[Feature, ...], np.ndarray]:
    """Return the features with their terms, and `complete` with each row's scores.

    A row that was fitted on gets the score of a fit without its fold. With its own label in its
    score, the words would seem to tell more than they will for a new row.
    """
    # scikit-learn takes a second to import, which a table without text need not wait for.
    from sklearn.feature_extraction.text import TfidfVectorizer

    features, complete = list(dataset.features), complete.copy()
    for name, first in dataset.columns.items():
        scored = [at for at, f in enumerate(features) if f.of == name and f.part == WORDS]
        if not scored:
            continue
        texts = text_of_rows(dataset.values[sample.rows, first], features[first])
        vectorizer = TfidfVectorizer(analyzer=cache(terms_of), min_df=2, max_features=_MOST_TERMS)
        try:
            vectors = vectorizer.fit_transform(texts)
        except ValueError:  # No term occurs twice.
            continue
        terms = vectorizer.get_feature_names_out().tolist()
        for at, output in zip(scored, _residuals(sample, len(scored)).T, strict=False):
            pairs = zip(vectorizer.idf_.tolist(), _ridge(vectors, output).tolist(), strict=True)
            features[at] = replace(features[at], terms=dict(zip(terms, pairs, strict=True)))
            for fold in np.unique(sample.folds) if np.ptp(sample.folds) else ():
                is_own = sample.folds == fold
                weights = _ridge(vectors[~is_own], output[~is_own])
                complete[sample.rows[is_own], at] = vectors[is_own] @ weights
    others = np.setdiff1d(np.arange(len(complete)), sample.rows)
    complete[others] = with_word_scores(dataset.values[others], complete[others], features)
    return tuple(features), complete


def _residuals(sample: Sample, most_classes: int) -> np.ndarray:
    """Return what a line through the numbers leaves of the target.

    The words would otherwise take the numbers' effects for noise, and learn their own poorly.
    """
    numbers = sample.values[:, sample.columns[~sample.is_category[sample.columns]]]
    return left_by_a_line(numbers, sample.outputs(most_classes))


def _ridge(vectors: Any, output: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import ridge_regression

    return ridge_regression(vectors, output, _PENALTY, solver="lsqr", tol=1e-3, check_input=False)

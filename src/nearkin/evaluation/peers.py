"""Score scikit-learn's usual models, at their defaults, on the sweep's own splits."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.base.scores import Score, tidy
from nearkin.data.dataset import Dataset
from nearkin.data.feature import WORDS
from nearkin.data.target import Target
from nearkin.params.keys import Key, SettingError
from nearkin.params.sections import Peer
from nearkin.selection.setup import SweepSetup
from nearkin.selection.tallying import tally_each

MAX_PEER_FITS = 1000
_MOST_INDICATORS = 100  # for one category


def peer_scores(setup: SweepSetup, score: Score, peers: Sequence[Peer]) -> dict[str, float]:
    """Return each one's mean score over the splits. They get every feature but a text's."""
    dataset, splits = setup.dataset, setup.splits
    if peers and len(splits) > MAX_PEER_FITS:
        raise SettingError(
            Key.COMPARE,
            f"would fit each model {len(splits):,} times, and the limit is {MAX_PEER_FITS:,}. "
            "Use fewer splits.",
        )
    truth, is_balanced = dataset.target.take(splits.validations[0]), setup.plan.method.class_weight
    scores: dict[str, float] = {}
    for peer in dict.fromkeys(peers):
        predictions = dataset.target.empty_predictions((len(truth.values),), bool(truth.names))
        for split in splits:
            training, rows = dataset.take(split.training), dataset.values[split.validation]
            predictions.put(split.positions, _predicted(peer, training, rows, bool(is_balanced)))
        tallies = tally_each(score.tally, truth, splits.scored_in, [predictions])
        scores[peer] = tidy(score.of(tallies).mean())
    return scores


def _predicted(peer: Peer, training: Dataset, rows: np.ndarray, is_balanced: bool) -> Predictions:
    target = training.target
    if not np.ptp(target.values):
        return target.guesses(np.full(len(rows), target.values[0]))
    with warnings.catch_warnings(action="ignore"):  # Of convergence, or an empty column.
        model = _pipeline(peer, training).fit(training.values, target.values)
        if not target.names:
            return Predictions(np.maximum(model.predict(rows), target.floor), rows[:, :0])
        probabilities = np.zeros((len(rows), len(target.names)))
        probabilities[:, model.classes_] = model.predict_proba(rows)
    weighted = probabilities * target.classes.decision_weights(is_balanced)
    return Predictions(weighted.argmax(axis=1), probabilities)


def _pipeline(peer: Peer, dataset: Dataset) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    is_used = np.array([f.kind != "text" and f.part != WORDS for f in dataset.features])
    if not is_used.any():
        raise InputError(f"The models of {Key.COMPARE} read no text, and there is nothing else.")
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_INDICATORS)
    columns = make_column_transformer(
        (numbers, is_used & ~dataset.is_category),
        (categories, is_used & dataset.is_category),
        sparse_threshold=0,
    )
    return make_pipeline(columns, _model(peer, dataset.target))


def _model(peer: Peer, target: Target) -> Any:
    from sklearn import ensemble, linear_model

    if target.names:
        return {
            "linear": linear_model.LogisticRegression(max_iter=1000),
            "forest": ensemble.RandomForestClassifier(random_state=0, n_jobs=-1),
            "boosting": ensemble.HistGradientBoostingClassifier(random_state=0),
        }[peer]
    return {
        "linear": linear_model.RidgeCV(np.logspace(-2, 4, 13)),
        "forest": ensemble.RandomForestRegressor(random_state=0, n_jobs=-1),
        "boosting": ensemble.HistGradientBoostingRegressor(random_state=0),
    }[peer]

"""Score a final model on labelled rows that it has never seen."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.base.errors import InputError, count
from nearkin.base.predictions import Predictions
from nearkin.base.scores import scores_of, tidy
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.selection.counter import Counter
from nearkin.selection.outcome import with_error_rate
from nearkin.tables.cell import UNSEEN
from nearkin.tables.match import feature_values, label_values, trained_reading
from nearkin.tables.read import read_sheet
from nearkin.tables.target import Classes, Target
from nearkin.tables.totals import refuse_totals_word


def score_file(model: Model, path: Path) -> tuple[dict[str, float], dict[str, Any]]:
    """Return the headline scores, and then all the scores with the row counts.

    A class that the model never saw is always missed, and takes no part in scoring the chances.
    """
    features, target, source = model.dataset.features, model.dataset.target, model.source
    assert source.target is not None
    names = [source.target, *(feature.name for feature in features)]
    sheet = read_sheet(path, names, trained=trained_reading(source.reading, source.columns))
    classes = target.names if isinstance(target, Classes) else ()
    labels = label_values(sheet, source.target, classes, source.columns, source.reading)
    labeled, unseen = ~np.isnan(labels), (labels == UNSEEN) & bool(classes)
    if labeled[-1]:
        refuse_totals_word(sheet, [*classes, *(name for f in features for name in f.categories)])
    if not (labeled & ~unseen).any():
        wanted = "one of the model's classes" if classes else "a number"
        raise InputError(
            f"No row of {path} has {wanted} in {source.target}. A test file needs labels; for rows "
            "without them, use `nearkin predict --file`."
        )
    values = feature_values(sheet, features, source.columns, source.target)[labeled]
    predictions = model.predict(values, Threads()).predictions
    labels, unseen = np.where(unseen, len(classes), labels)[labeled], unseen[labeled]
    truth = replace(target, values=labels.astype(target.values.dtype))
    rows = count(len(labels), "labelled test row")

    if isinstance(truth, Classes):
        counted = Classes(truth.values, (*classes, "unseen"))
        scores = _scores(counted, predictions, truth.tallies[:1])
        # The costs only keep the model's choice of which class is sought.
        costs = tuple(1.0 + (np.arange(len(classes)) == target.as_classes(target.values).positive))
        known = replace(truth, costs=costs).take(~unseen)
        scores |= _scores(known, predictions.at(~unseen), truth.tallies[1:])
        n_right = int(np.count_nonzero(predictions.values == truth.values))
        told = f"The model got {n_right:,} of {rows} right."
        counts = {"n_right": n_right, "n_unseen_class": int(np.count_nonzero(unseen))}
    else:
        scores, counts = _scores(truth, predictions, truth.tallies), {}
        rmse = target.score(None).text(scores["rmse"])
        told = f"On {rows}, the model's RMSE is {rmse}."
    counts |= {"n_rows": len(labels), "n_unlabeled": int(np.count_nonzero(~labeled))}
    headline = with_error_rate({name: scores[name] for name in target.headline})
    return headline, {"scores": scores, **counts, "sentence": told}


def _scores(truth: Target, predictions: Predictions, tallies: tuple[str, ...]) -> dict[str, float]:
    rows, scores = np.arange(len(truth.values)), dict[str, float]()
    for kind in tallies:
        counter = Counter(kind, truth, [0 * rows], (1, 1))
        counter.add(0, rows, predictions.at((slice(None), None)))
        scores |= {s.name: tidy(s.of(counter.results()[0]).item()) for s in scores_of(kind)}
    return scores

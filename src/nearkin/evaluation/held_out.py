"""Score a final model on labelled rows that it has never seen."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.base.errors import InputError, count, tell
from nearkin.base.predictions import Predictions
from nearkin.base.scores import percent, scores_of, tidy
from nearkin.columns.match import feature_values, label_values, trained_reading
from nearkin.columns.totals import refuse_totals_word
from nearkin.data.classes import Classes
from nearkin.data.feature import UNSEEN
from nearkin.data.target import Target
from nearkin.evaluation.held_out_checks import score_check, training_rows_check
from nearkin.files.read import read_sheet
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.selection.outcome import Outcome, with_error_rate
from nearkin.selection.tallying import tally_each


def score_file(
    model: Model, outcome: Outcome, path: Path
) -> tuple[dict[str, float], dict[str, Any]]:
    """Return the headline scores, and then all the scores with the row counts and the checks.

    A class that the model never saw is always missed, and has no probability to score.
    """
    features, target, source = model.dataset.features, model.dataset.target, model.source
    assert source.target is not None
    names = [source.target, *model.dataset.columns]
    sheet = read_sheet(path, names, trained=trained_reading(source.reading, source.columns))
    classes = target.names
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
    values, notes = feature_values(sheet, features, source.columns, source.target)
    tell(*notes)
    answers = model.predict(values[labeled], Threads())
    labels = np.where(unseen, len(classes), labels)[labeled]
    truth = replace(target, values=labels.astype(target.values.dtype))
    rows = count(len(labels), "labelled test row")
    scores, counts, told = _SCORERS[target.task](target, truth, answers.predictions, rows)
    counts |= {"n_rows": len(labels), "n_unlabeled": int(np.count_nonzero(~labeled))}

    assert model.conformal
    coverage = model.conformal.usual_coverage()
    held = tidy(model.conformal.holds(model.spans(answers, coverage), truth.values).mean())
    spans = "sets" if classes else "ranges"
    told += f" Its {coverage:.0%} {spans} held the truth for {percent(held)} of them."

    checks = list(training_rows_check(model.dataset, values[labeled], labels))
    if outcome.score_name in scores:
        checks += score_check(model, outcome, answers, scores[outcome.score_name])
    headline = with_error_rate({name: scores[name] for name in target.headline})
    details = {"scores": scores, "coverage": coverage, "held": held, **counts, "checks": checks}
    return headline | {"held": held}, details | {"sentence": told}


# The scores, any counts, and a sentence.
_Scored = tuple[dict[str, float], dict[str, int], str]


def _score_classes(trained: Target, truth: Target, predictions: Predictions, rows: str) -> _Scored:
    names = trained.names
    with_unseen = Classes(truth.values, (*names, "unseen"), trained.costs and (*trained.costs, 1.0))
    scores = _scores(with_unseen, predictions, truth.tallies[:1])
    # The costs only keep the model's choice of which class is sought.
    costs = tuple(1.0 + (np.arange(len(names)) == trained.classes.positive))
    is_known = truth.values < len(names)
    known = replace(truth, costs=costs).take(is_known)
    scores |= _scores(known, predictions.at(is_known), truth.tallies[1:])
    n_right = int(np.count_nonzero(predictions.values == truth.values))
    counts = {"n_right": n_right, "n_unseen_class": int(np.count_nonzero(~is_known))}
    return scores, counts, f"The model got {n_right:,} of {rows} right."


def _score_numbers(trained: Target, truth: Target, predictions: Predictions, rows: str) -> _Scored:
    # Ratios need a positive truth.
    scores = _scores(truth, predictions, truth.tallies[: 2 if truth.values.min() > 0 else 1])
    return scores, {}, f"On {rows}, the model's RMSE is {trained.score(None).text(scores['rmse'])}."


_SCORERS = {"classes": _score_classes, "numbers": _score_numbers}


def _scores(truth: Target, predictions: Predictions, kinds: tuple[str, ...]) -> dict[str, float]:
    one_split, scores = np.zeros(len(truth.values), np.int64), dict[str, float]()
    for kind in kinds:
        tally = tally_each(kind, truth, one_split, [predictions])
        scores |= {score.name: tidy(score.of(tally).item()) for score in scores_of(kind)}
    return scores

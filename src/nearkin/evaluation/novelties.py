"""Turn the trials into what a model needs to size the range of a row with something new in it."""

from collections.abc import Iterable, Iterator

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.link import ROW_ORDER
from nearkin.model.calibration import fit_doubt, with_doubt
from nearkin.model.conformal import CONFORMALS, Conformal
from nearkin.model.model import Model
from nearkin.model.novelty import Novelty, with_ahead
from nearkin.selection.trial import Evidence, Trial
from nearkin.splits.suspects import ORDERS


def novelties_of(model: Model, trials: Iterable[Trial]) -> Iterator[Novelty]:
    for trial in trials:
        is_row_order = trial.kind == "time" and trial.column == ROW_ORDER
        feature = None if is_row_order else model.dataset.columns.get(trial.column)
        if trial.kind in ("subject", "copies") or (feature is None and not is_row_order):
            continue  # Nothing in a row tells whether it is of this kind.
        reach = trial.reach if is_row_order or trial.kind == "ahead" else 0
        if trial.evidence:
            yield Novelty(feature, trial.kind in ORDERS, reach, *_measured(model, trial.evidence))
        else:
            yield Novelty(feature, False, reach, _by_rule(model, feature or 0, trial.share), None)


def _measured(model: Model, evidence: Evidence) -> tuple[float, Conformal]:
    target, rows, doubt = model.dataset.target, evidence.rows, 0.0
    predictions = Predictions(evidence.values, evidence.details)
    if target.names:
        if model.calibration:
            predictions = Predictions(
                evidence.values, model.calibration.probabilities(evidence.details)
            )
        priors = target.classes.priors
        doubt = fit_doubt(target.values[rows], predictions.details, priors)
        predictions = with_doubt(predictions, np.array(doubt), priors, model.class_weights)
    elif len(evidence.ahead):
        predictions = with_ahead(predictions, evidence.ahead)
    return doubt, CONFORMALS[target.task].fit(target, rows, predictions, rows, evidence.blocks)


def _by_rule(model: Model, feature: int, share: float) -> float:
    """A new value may differ as the known ones do, and by more the fewer of them show how much."""
    column = model.dataset.values[:, feature]
    n_values = max(len(np.unique(column[~np.isnan(column)])), 2)
    return round(share * ((n_values + 1) / (n_values - 1)) ** 2, 6)

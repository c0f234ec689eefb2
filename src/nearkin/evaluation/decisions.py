"""What the validation predictions say at other cut-offs, and for each kind of row."""

import numpy as np
import pandas as pd

from nearkin.base.scores import Score, ratio, tidy
from nearkin.data.numbers import Numbers
from nearkin.data.table import Cells
from nearkin.evaluation.findings import Records
from nearkin.evaluation.validation import Validation
from nearkin.model.model import Model
from nearkin.selection.tallying import tally_each

_CUTOFFS = (0.01, 0.02, *(np.arange(1, 20) / 20).tolist())
# A column of numbers with more values is cut into bands. Of other values, the rarest are pooled.
_MOST_NUMBERS, _MOST_VALUES = 20, 100
_MISSING = "(missing)"


def cutoff_records(validation: Validation, model: Model) -> Records:
    truth = validation.truth
    if len(truth.names) != 2:
        return []
    sought, (winners, probabilities) = validation.target.classes.positive, validation.predictions
    is_sought, costs = truth.values == sought, truth.classes.class_weights[truth.values]
    in_use = tidy(1 - model.class_weights[sought] / model.class_weights.sum())
    records = []
    for cutoff in sorted({*_CUTOFFS, in_use}):
        # The model has a rule of its own for a tie.
        is_flagged = (
            winners == sought if cutoff == in_use else probabilities[:, sought].round(12) > cutoff
        )
        n_found = np.count_nonzero(is_flagged & is_sought)
        records.append(
            {
                "cutoff": cutoff,
                "n_flagged": round(is_flagged.mean() * len(validation.target.values)),
                "flagged": tidy(is_flagged.mean()),
                "precision": tidy(n_found / is_flagged.sum()) if is_flagged.any() else None,
                "recall": tidy(n_found / is_sought.sum()) if is_sought.any() else None,
                "cost": tidy((costs * (is_flagged != is_sought)).mean()),
                "in_use": cutoff == in_use,
            }
        )
    return records


def records_by(validation: Validation, model: Model, score: Score, columns: Cells) -> Records:
    """Return the scores of each value of each column, over all its rows' validations."""
    if not columns:
        return []
    terms, records = _terms(validation, model), []
    for column, cells in columns.items():
        names, codes = _values_of(cells, _amounts(model, column, cells))
        own = codes[validation.rows]
        n_rows = np.bincount(codes, validation.times_validated > 0, len(names))
        scores = {name: _mean_by(own, *term, len(names)) for name, term in terms.items()}
        if "rmse" in scores:
            scores["rmse"] = np.sqrt(scores["rmse"])
        if score.name not in scores:
            scores = {score.name: _score_by(own, validation, score, len(names))} | scores
        for at in np.flatnonzero(n_rows):
            record = {"column": column, "value": names[at], "n_rows": int(n_rows[at])}
            figures = {name: each[at] for name, each in scores.items()}
            records.append(
                record | {name: None if np.isnan(v) else tidy(v) for name, v in figures.items()}
            )
    return records


def _terms(validation: Validation, model: Model) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return, for each figure, every validation's term and whether it counts in the mean."""
    truth, said, conformal = validation.truth, validation.predictions, model.conformal
    everyone = np.ones(len(truth.values), np.bool_)
    if truth.names:
        is_wrong = said.values != truth.values
        terms = {"accuracy": (~is_wrong, everyone), "error_rate": (is_wrong, everyone)}
        if len(truth.names) == 2:
            sought = validation.target.classes.positive
            terms["flagged"] = said.values == sought, everyone
            terms["false_positive_rate"] = is_wrong, truth.values != sought
            terms["false_negative_rate"] = is_wrong, truth.values == sought
        if truth.costs:
            terms["cost"] = is_wrong * truth.classes.class_weights[truth.values], everyone
    else:
        errors = said.values - truth.values
        by_name = {"rmse": errors**2, "mae": abs(errors), "mean_error": errors}
        terms = {name: (each, everyone) for name, each in by_name.items()}
    assert conformal
    nothing_unknown = np.zeros(len(everyone))
    spans = conformal.spans(said, nothing_unknown, conformal.usual_coverage(), validation.target)
    return terms | {"held": (conformal.holds(spans, truth.values), everyone)}


def _mean_by(codes: np.ndarray, terms: np.ndarray, counts: np.ndarray, n_codes: int) -> np.ndarray:
    sizes = np.bincount(codes, counts, n_codes)
    return np.where(sizes, ratio(np.bincount(codes, terms * counts, n_codes), sizes), np.nan)


def _score_by(codes: np.ndarray, validation: Validation, score: Score, n_codes: int) -> np.ndarray:
    scores, truth = np.full(n_codes, np.nan), validation.truth
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        if score.tally != "ranks" or np.ptp(truth.values[rows]):
            own, one_split = truth.take(rows), np.zeros_like(rows)
            tally = tally_each(score.tally, own, one_split, [validation.predictions.at(rows)])
            scores[code] = score.of(tally).item()
    return scores


def _amounts(model: Model, column: str, cells: np.ndarray) -> np.ndarray | None:
    """Return a column's numbers, if it measures something in many values. It may be no feature."""
    at = model.dataset.columns.get(column)
    if at is None:
        values = pd.to_numeric(cells.astype(object), errors="coerce").astype(np.float64)
    elif model.dataset.features[at].kind == "number" and not model.is_code(at):
        values = model.dataset.values[:, at]
    else:
        return None
    return values if len(np.unique(values)) > _MOST_NUMBERS else None


def _values_of(cells: np.ndarray, amounts: np.ndarray | None) -> tuple[list[str], np.ndarray]:
    """Return the names of a column's values or bands, and each row's place among them."""
    if amounts is not None:
        is_known = ~np.isnan(amounts)
        bands = Numbers(amounts[is_known]).as_classes(amounts)
        names = [name.partition(": ")[2] for name in bands.names]
        return [*names, _MISSING], np.where(is_known, bands.values, len(names))
    distinct, codes, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_VALUES])
    places = np.full(len(distinct), len(kept))
    places[kept] = np.arange(len(kept))
    return [*(name or _MISSING for name in distinct[kept].tolist()), "(all others)"], places[codes]

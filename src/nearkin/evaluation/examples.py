"""Show the final model at work: on one row, and along each of its main columns."""

from dataclasses import replace

import numpy as np

from nearkin.data.feature import display_value
from nearkin.data.table import cells_at
from nearkin.evaluation.findings import Effect, Example
from nearkin.explanation.answer import answer_keys, coverage_to_give
from nearkin.explanation.background import Background, outputs_at
from nearkin.explanation.explain import Explainer
from nearkin.explanation.wording import in_words
from nearkin.model.model import Model
from nearkin.model.outliers import OutlierCheck
from nearkin.neighbors.threads import Threads

_N_COLUMNS, _MOST_TRIED, _N_POINTS, _N_ROWS = 6, 16, 20, 64
_MOST_NAMES, _MOST_CLASSES = 8, 5


def worked_example(model: Model, background: Background) -> Example:
    """Explain a training row as if it were new: it is no neighbor of its own."""
    target, source = model.dataset.target, model.source
    row = int(background.rows[_most_telling(model, background)])
    others = np.delete(np.arange(len(model.dataset)), row)
    shown = {name: cells[others] for name, cells in source.shown.items()}
    without = replace(
        model,
        dataset=model.dataset.take(others),
        complete=model.complete[others],
        source=replace(source, ids=source.ids[others], shown=shown),
    )
    explainer = Explainer(without, OutlierCheck(without), Threads())
    answers, [found] = explainer.explain(model.dataset.values[[row]])
    coverage = coverage_to_give(without, None)
    span = None if coverage is None else without.spans(answers, coverage)[0]
    keys = answer_keys(without, answers.predictions.at(0), span, coverage)
    cells = cells_at(source.shown, row)
    name = f"{source.id_column or 'row'} {source.ids[row]}"
    return Example(name, target.text(target.values[row]), in_words(without, found, keys, cells))


def effects(model: Model, background: Background) -> list[Effect]:
    """Return partial dependences: typical rows' mean prediction at each value of a column."""
    dataset, shares = model.dataset, model.column_shares
    chief = [
        dataset.columns[name]
        for name in sorted(shares, key=lambda name: (-shares[name], name))
        if shares[name] and dataset.features[dataset.columns[name]].kind != "text"
    ]
    found = [_effect(model, background.values[:_N_ROWS], at) for at in chief[:_MOST_TRIED]]
    found.sort(key=lambda effect: -max(map(np.ptp, effect.curves.values())))
    return found[:_N_COLUMNS]


def _most_telling(model: Model, background: Background) -> int:
    """Return a row that is well above the typical one, and yet no extreme."""
    target = model.dataset.target
    if not target.names:
        return int(np.argsort(background.outputs[:, 0])[len(background.rows) * 4 // 5])
    sought = target.classes.positive
    is_sought = target.values[background.rows] == sought
    places = np.flatnonzero(is_sought) if is_sought.any() else np.arange(len(is_sought))
    return int(places[np.argsort(background.outputs[places, sought])[len(places) * 4 // 5]])


def _effect(model: Model, rows: np.ndarray, at: int) -> Effect:
    feature, target = model.dataset.features[at], model.dataset.target
    column = model.complete[:, at]
    values, sizes = np.unique(column, return_counts=True)
    is_line = feature.is_number and not model.is_code(at) and len(values) > 2
    if not is_line:
        values = np.sort(values[np.argsort(-sizes, kind="stable")[:_MOST_NAMES]])
    elif len(values) > _N_POINTS:
        shares = np.linspace(0.01, 0.99, _N_POINTS)
        values = np.unique(np.quantile(column, shares, method="nearest"))
    mixed = np.tile(rows, (len(values), 1))
    mixed[:, at] = values.repeat(len(rows))
    means = outputs_at(model, mixed, Threads()).reshape(len(values), len(rows), -1).mean(axis=1)

    curves = {model.source.target or "prediction": means[:, 0]}
    if len(target.names) == 2:
        curves = {target.names[target.classes.positive]: means[:, target.classes.positive]}
    elif target.names:
        commonest = np.sort(np.argsort(-target.classes.sizes, kind="stable")[:_MOST_CLASSES])
        curves = {target.names[label]: means[:, label] for label in commonest}
    return Effect(
        feature=at,
        x=values.tolist() if is_line else [display_value(value, feature) for value in values],
        curves={name: [float(f"{y:.9g}") for y in own] for name, own in curves.items()},
    )

"""Lay out why a row got its prediction, for people or as JSON."""

import math
from typing import Any

import numpy as np

from nearkin.base.errors import count, listing, wrapped
from nearkin.base.scores import amount
from nearkin.cli.wording import share_text, wording_for
from nearkin.data.feature import Feature, display_value
from nearkin.model.explain import Explanation
from nearkin.model.model import Model
from nearkin.report.text import aligned

# Up to so many neighbors are all listed. Of more, text lists the nearest few.
_MOST_LISTED, _MOST_IN_JSON, _NEAREST_FEW = 20, 30, 5
_MOST_COLUMNS, _MOST_LEARNED_COLUMNS, _MOST_ADJUSTMENTS = 10, 5, 6


def reasons_json(model: Model, found: Explanation) -> dict[str, Any]:
    features, target = model.dataset.features, model.dataset.target
    names = [feature.name for feature in features]

    def named(values: np.ndarray, columns: Any = None) -> dict[str, Any]:
        columns = range(len(features)) if columns is None else np.flatnonzero(columns)
        return {names[j]: _json_value(values[j], features[j]) for j in columns}

    listed = zip(found.rows[:_MOST_IN_JSON], found.distances, found.weights, strict=False)
    return wording_for(model).reason_keys(found) | {
        "neighbors": [
            {
                "id": model.source.ids[row].item(),
                "label": target.decoded(target.values[row]),
                "distance": distance,
                wording_for(model).weight_name: weight,
                "values": named(model.complete[row]),
                "imputed": list(named(model.complete[row], np.isnan(model.dataset.values[row]))),
            }
            for row, distance, weight in listed
        ],
        "n_neighbors": len(found.rows),
        "unlisted_weight": found.weights[_MOST_IN_JSON:].sum(),
        "unadjusted": found.unadjusted,
        "adjustments": {names[j]: found.adjustments[j] for j in np.flatnonzero(found.adjustments)},
        "drivers": dict(zip(names, found.drivers, strict=True)),
        "imputed": named(found.values, found.imputed),
        "outside": list(named(found.values, found.outside)),
    }


def reasons_text(model: Model, found: Explanation) -> list[str]:
    """Return paragraphs: the neighbors, any adjustments, and notes."""
    notes = "\n".join(map(wrapped, _notes(model, found)))
    sums = _sums_text(model, found) if model.geometry.trend or model.calibration else ""
    return list(filter(None, [_neighbors_text(model, found), sums, notes]))


def _json_value(value: float, feature: Feature) -> float | str | None:
    if math.isnan(value):
        return None
    return value if feature.is_number else display_value(value, feature)


def _chief_drivers(found: Explanation) -> np.ndarray:
    chief = np.argsort(-found.drivers, kind="stable")[:3]
    return chief[found.drivers[chief] >= 0.005]


def _notes(model: Model, found: Explanation) -> list[str]:
    features, notes = model.dataset.features, []
    if drivers := [
        f"{features[j].name} ({share_text(found.drivers[j])})" for j in _chief_drivers(found)
    ]:
        notes.append(f"The distances come mostly from {listing(drivers)}.")
    if imputed := [
        f"{features[j].name} = {_cell(found.values[j], features[j], True).removesuffix('*')}"
        for j in np.flatnonzero(found.imputed)
    ]:
        notes.append(f"Imputed for the query: {listing(imputed, most=_MOST_COLUMNS)}.")
    notes += wording_for(model).notes(found)
    if found.is_far:
        notes.append("The query is far outside the training data, so do not rely on this answer.")
    if outside := [features[j].name for j in np.flatnonzero(found.outside)]:
        notes.append(f"No training row comes close to its {listing(outside)}.")
    return notes


def _neighbors_text(model: Model, found: Explanation) -> str:
    dataset, target, k = model.dataset, model.dataset.target, model.settings.k
    n_columns = _MOST_LEARNED_COLUMNS if model.geometry.axes else _MOST_COLUMNS
    merits = (model.importances if model.geometry.axes else found.drivers).copy()
    merits[_chief_drivers(found)] += 1  # The notes name these.
    columns = np.sort(np.argsort(-merits, kind="stable")[:n_columns])

    def cells(values: np.ndarray, imputed: np.ndarray) -> list[str]:
        return [_cell(values[j], dataset.features[j], imputed[j]) for j in columns]

    names = [wording_for(model).weight_name, *(dataset.features[j].name for j in columns)]
    table = [
        [model.source.id_column or "row", wording_for(model).label_heading(), "distance", *names],
        ["query", "", "", "", *cells(found.values, found.imputed)],
    ]
    listed = found.rows if len(found.rows) <= _MOST_LISTED else found.rows[:_NEAREST_FEW]
    for row, distance, weight in zip(listed, found.distances, found.weights, strict=False):
        who = [str(model.source.ids[row]), target.text(target.values[row])]
        how = [f"{distance:.3f}" if distance > 0.01 else f"{distance:.3g}", share_text(weight)]
        table.append([*who, *how, *cells(model.complete[row], np.isnan(dataset.values[row]))])

    lines = [aligned(table)]
    if n_more := len(found.rows) - len(listed):
        tally = wording_for(model).labels_text(found)
        lines.append(wrapped(f"... and {count(n_more, 'more row')}. In all, they are {tally}."))
    if len(found.rows) > k:
        lines.append(f"More than k = {k} rows vote, because those tied for last place share it.")
    if found.imputed[columns].any() or np.isnan(dataset.values[listed][:, columns]).any():
        lines.append("* imputed")
    if len(columns) < len(dataset.features):
        lines.append(f"These {len(columns)} columns count most. --json has all.")
    return "\n".join(lines)


def _sums_text(model: Model, found: Explanation) -> str:
    """Return the neighbors' answer, each column's adjustment, and the prediction that they make."""
    first, correction, last, layout = wording_for(model).sums(found)

    def written(value: float, sign: str) -> str:
        return f"{value:{sign}{layout}}"

    def shows(value: float) -> bool:
        return written(abs(value), "") != written(0, "")

    order = np.argsort(-abs(found.adjustments), kind="stable")
    named = [j for j in order[:_MOST_ADJUSTMENTS] if shows(found.adjustments[j])]
    steps = [(_difference(model, found, j), found.adjustments[j]) for j in named]
    steps.append(("the other columns", np.delete(found.adjustments, named).sum()))
    steps.append((correction, found.correction))
    rows = [
        (first, written(found.unadjusted, "")),
        *((f"  {words}:", written(value, "+")) for words, value in steps if shows(value)),
        (last, written(found.total, "")),
    ]
    width = max(len(value) for _, value in rows)
    return aligned([(words, value.rjust(width)) for words, value in rows])


def _difference(model: Model, found: Explanation, column: int) -> str:
    feature, own = model.dataset.features[column], found.values[column]
    theirs = model.complete[found.rows, column]
    if not feature.is_number:
        share = found.weights @ (theirs == own)
        likeness = f"as for {share_text(share)} of them" if share else "unlike theirs"
        return f"{feature.name} is {display_value(own, feature)}, {likeness}"
    apart = own - found.weights @ theirs
    return f"{feature.name} is {amount(abs(apart), 2)} {'above' if apart > 0 else 'below'} theirs"


def _cell(value: float, feature: Feature, is_imputed: bool) -> str:
    if is_imputed and feature.is_number:
        return f"{value:.6g}*"
    return display_value(value, feature) + ("*" if is_imputed else "")

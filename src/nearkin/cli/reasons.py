"""Lay out why a row got its prediction, for people or as JSON."""

import math
from typing import Any

import numpy as np

from nearkin.base.errors import count, listing, wrapped
from nearkin.base.scores import amount
from nearkin.cli.wording import share_text, wording_for
from nearkin.data.feature import ELAPSED, TAG, WORDS, Feature, display_value
from nearkin.model.explain import Explanation
from nearkin.model.model import Model
from nearkin.report.text import aligned

# Up to so many neighbors are all listed. Of more, text lists the nearest few.
_MOST_LISTED, _MOST_IN_JSON, _NEAREST_FEW = 20, 30, 5
_LONGEST_CELL = 32
_MOST_COLUMNS, _MOST_LEARNED_COLUMNS, _MOST_ADJUSTMENTS = 10, 5, 6


def reasons_json(model: Model, found: Explanation) -> dict[str, Any]:
    dataset, target = model.dataset, model.dataset.target
    names, adjustments = list(dataset.columns), dataset.sum_by_column(found.adjustments)

    def named(values: np.ndarray, mask: np.ndarray | None = None) -> dict[str, Any]:
        return {
            name: _json_value(values[j], dataset.features[j])
            for name, j in dataset.columns.items()
            if mask is None or mask[j]
        }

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
        "adjustments": {names[j]: adjustments[j] for j in np.flatnonzero(adjustments)},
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
    return value if feature.kind == "number" else display_value(value, feature)


def _chief_drivers(found: Explanation) -> np.ndarray:
    chief = np.argsort(-found.drivers, kind="stable")[:3]
    return chief[found.drivers[chief] >= 0.005]


def _notes(model: Model, found: Explanation) -> list[str]:
    features, names, notes = model.dataset.features, list(model.dataset.columns), []
    if drivers := [f"{names[j]} ({share_text(found.drivers[j])})" for j in _chief_drivers(found)]:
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
    merits = (
        dataset.sum_by_column(model.importances) if model.geometry.axes else found.drivers.copy()
    )
    merits[_chief_drivers(found)] += 1  # The notes name these.
    firsts = np.array(list(dataset.columns.values()))
    columns = firsts[np.sort(np.argsort(-merits, kind="stable")[:n_columns])]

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
    if len(columns) < len(firsts):
        lines.append(f"These {len(columns)} columns count most. --json has all.")
    return "\n".join(lines)


def _sums_text(model: Model, found: Explanation) -> str:
    """Return the neighbors' answer, each column's adjustment, and the prediction that they make."""
    first, correction, last, layout = wording_for(model).sums(found)

    def written(value: float, sign: str) -> str:
        return f"{value:{sign}{layout}}"

    def shows(value: float) -> bool:
        return written(abs(value), "") != written(0, "")

    names, adjustments = list(model.dataset.columns), model.dataset.sum_by_column(found.adjustments)
    order = np.argsort(-abs(adjustments), kind="stable")
    named = [j for j in order[:_MOST_ADJUSTMENTS] if shows(adjustments[j])]
    steps = [(_difference(model, found, names[j]), adjustments[j]) for j in named]
    steps.append(("the other columns", np.delete(adjustments, named).sum()))
    steps.append((correction, found.correction))
    rows = [
        (first, written(found.unadjusted, "")),
        *((f"  {words}:", written(value, "+")) for words, value in steps if shows(value)),
        (last, written(found.total, "")),
    ]
    width = max(len(value) for _, value in rows)
    return aligned([(words, value.rjust(width)) for words, value in rows])


def _difference(model: Model, found: Explanation, name: str) -> str:
    """Say how the query differs in a column, by the feature of it that adjusts most."""
    features = model.dataset.features
    own = [at for at, feature in enumerate(features) if feature.column == name]
    chief = max(own, key=lambda at: abs(found.adjustments[at]))
    feature, value = features[chief], found.values[chief]
    theirs = model.complete[found.rows, chief]
    apart = value - found.weights @ theirs
    if feature.part == ELAPSED and feature.date_format:
        return (
            f"{name} is {abs(apart) / 86_400:,.0f} days {'after' if apart > 0 else 'before'} theirs"
        )
    if feature.part == WORDS:
        return f"{name} (its words)"
    if feature.part == TAG:
        return f"{name} ({display_value(value, feature).strip('()') or 'a plain value'})"
    if feature.part:
        return f"{name} ({feature.part} {_cell(value, feature, False)})"
    if not feature.is_number or _acts_as_code(model, chief):
        share = found.weights @ (theirs == value)
        likeness = f"as for {share_text(share)} of them" if share else "unlike theirs"
        return f"{name} is {_cell(value, feature, False)}, {likeness}"
    return f"{name} is {amount(abs(apart), 2)} {'above' if apart > 0 else 'below'} theirs"


def _acts_as_code(model: Model, feature: int) -> bool:
    """Tell a postcode, whose values' own effects outweigh its curve, from an area."""
    assert model.geometry.trend
    effects = model.geometry.trend.effects
    spans = [
        np.ptp(effects.heights[effects.starts[at] : effects.starts[at + 1]])
        for at in np.flatnonzero(effects.columns == feature)
    ]
    return len(spans) > 1 and max(spans[1:]) > spans[0]


def _cell(value: float, feature: Feature, is_imputed: bool) -> str:
    if is_imputed and feature.kind == "number":
        return f"{value:.6g}*"
    text = display_value(value, feature)
    if len(text) > _LONGEST_CELL:
        text = text[: _LONGEST_CELL - 3] + "..."
    return text + "*" if is_imputed else text

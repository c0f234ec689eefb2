"""Print predictions and their reasons, for people or as JSON."""

import json
import math
from typing import Any

import numpy as np

from nearkin.errors import count, listing, printable
from nearkin.model.explain import Explanation, explain
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.report.text import aligned, wrapped
from nearkin.tables.cell import display_value
from nearkin.tables.feature import Feature

_MOST_LISTED = 30  # voters, beyond k
_MOST_COLUMNS = 10


def print_answers(model: Model, rows: np.ndarray, with_reasons: bool, as_json: bool) -> None:
    """Print a line for each row, or with reasons a paragraph. JSON is one object a line."""
    if with_reasons:
        for found in explain(model, rows, Threads()):
            if as_json:
                answer = _answer_json(model, found.label, found.probabilities)
                print(json.dumps(answer | _reasons_json(model, found)))
            else:
                headline = _answer_text(model, found.label, found.probabilities)
                print(printable("\n\n".join([headline, *_reasons_text(model, found)])))
                print(end="\n" * (len(rows) > 1))
        return
    for label, shares in zip(*model.predict(rows, Threads()), strict=True):
        if as_json:
            print(json.dumps(_answer_json(model, label, shares)))
        else:
            print(printable(_answer_text(model, label, shares)))


def _answer_text(model: Model, label: int, shares: np.ndarray) -> str:
    return f"{model.dataset.classes[label]} ({_percent(shares[label])} of the vote)"


def _answer_json(model: Model, label: int, shares: np.ndarray) -> dict[str, Any]:
    classes = model.dataset.classes
    return {
        "prediction": classes[label],
        "share": shares[label],
        "probabilities": dict(zip(classes, shares.tolist(), strict=True)),
    }


def _reasons_json(model: Model, found: Explanation) -> dict[str, Any]:
    features, classes = model.dataset.features, model.dataset.classes

    def named(values: np.ndarray, columns: Any = None) -> dict[str, Any]:
        columns = range(len(features)) if columns is None else np.flatnonzero(columns)
        return {features[j].name: _json_value(values[j], features[j]) for j in columns}

    return {
        "neighbors": [
            {
                "id": model.source.ids[row].item(),
                "label": classes[model.dataset.labels[row]],
                "distance": distance,
                "vote": vote,
                "values": named(model.complete[row]),
                "imputed": list(named(model.complete[row], np.isnan(model.dataset.values[row]))),
            }
            for row, distance, vote in zip(found.rows, found.distances, found.votes, strict=True)
        ],
        "drivers": {f.name: share for f, share in zip(features, found.drivers, strict=True)},
        "imputed": named(found.values, found.imputed),
        "tied": [classes[label] for label in found.tied_classes],
        "outside": list(named(found.values, found.outside)),
        "far": found.is_far,
    }


def _json_value(value: float, feature: Feature) -> float | str | None:
    if math.isnan(value):
        return None
    return value if feature.is_number else display_value(value, feature)


def _reasons_text(model: Model, found: Explanation) -> list[str]:
    features, classes = model.dataset.features, model.dataset.classes
    by_share = np.argsort(-found.drivers, kind="stable")
    notes = []
    if drivers := [
        f"{features[j].name} ({_percent(found.drivers[j])})"
        for j in by_share[:3]
        if found.drivers[j] >= 0.005
    ]:
        notes.append(f"The distances come mostly from {listing(drivers)}.")
    if imputed := [
        f"{features[j].name} = {_cell(found.values[j], features[j], True).removesuffix('*')}"
        for j in np.flatnonzero(found.imputed)
    ]:
        notes.append(f"Imputed for the query: {listing(imputed, most=_MOST_COLUMNS)}.")
    if len(found.tied_classes):
        rule = "the first label" if model.settings.ties == "first" else "the nearest voter"
        tied = listing(classes[label] for label in found.tied_classes)
        notes.append(f"The vote is tied between {tied}, and is settled by {rule}.")
    if found.is_far:
        notes.append("The query is far outside the training data, so do not rely on this answer.")
    if outside := [features[j].name for j in np.flatnonzero(found.outside)]:
        notes.append(f"No training row comes close to its {listing(outside)}.")
    voters = _voters_text(model, found, np.sort(by_share[:_MOST_COLUMNS]))
    return [voters, "\n".join(map(wrapped, notes))] if notes else [voters]


def _voters_text(model: Model, found: Explanation, columns: np.ndarray) -> str:
    dataset, k = model.dataset, model.settings.k

    def cells(values: np.ndarray, imputed: np.ndarray) -> list[str]:
        return [_cell(values[j], dataset.features[j], imputed[j]) for j in columns]

    names = [dataset.features[j].name for j in columns]
    table = [
        [model.source.id_column or "row", "label", "distance", "vote", *names],
        ["query", "", "", "", *cells(found.values, found.imputed)],
    ]
    listed = found.rows[: k + _MOST_LISTED]
    for row, distance, vote in zip(listed, found.distances, found.votes, strict=False):
        who = [str(model.source.ids[row]), dataset.classes[dataset.labels[row]]]
        values = cells(model.complete[row], np.isnan(dataset.values[row]))
        table.append(
            [
                *who,
                f"{distance:.3f}" if distance > 0.01 else f"{distance:.3g}",
                _percent(vote),
                *values,
            ]
        )

    lines = [aligned(table)]
    if n_more := len(found.rows) - len(listed):
        lines.append(f"... and {count(n_more, 'more row')} at the same distance")
    if len(found.rows) > k:
        lines.append(f"More than k = {k} rows vote, because those tied for last place share it.")
    if found.imputed[columns].any() or np.isnan(dataset.values[listed][:, columns]).any():
        lines.append("* imputed")
    if len(columns) < len(dataset.features):
        lines.append(f"These {len(columns)} columns weigh most in the distances. --json has all.")
    return "\n".join(lines)


def _cell(value: float, feature: Feature, is_imputed: bool) -> str:
    if is_imputed and feature.is_number:
        return f"{value:.6g}*"
    return display_value(value, feature) + "*" * bool(is_imputed)


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share >= 1 - 1e-9 else f"{share:.2%}"

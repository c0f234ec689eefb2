"""Lay out an explanation for a terminal, or as JSON."""

import math
from typing import Any

import numpy as np

from nearkin.base.errors import wrapped
from nearkin.data.feature import Feature, display_value
from nearkin.explanation.comparables import class_tally, weight_name
from nearkin.explanation.explain import Explanation, Neighborhood
from nearkin.explanation.text import ExplanationText
from nearkin.model.model import Model
from nearkin.report.text import aligned

_MOST_IN_JSON = 30


def reasons_text(text: ExplanationText) -> list[str]:
    """Return paragraphs."""
    first, *reasons, last = text.steps
    width = max(len(step.amount) for step in text.steps)
    lines = [first[:2], *((f"  {step.words}:", step.amount) for step in reasons), last[:2]]
    paragraphs = [
        "\n".join(map(wrapped, text.warnings)),
        aligned([(words, amount.rjust(width)) for words, amount in lines]),
        wrapped(text.change),
        "\n".join([aligned(text.table), *map(wrapped, text.notes)]),
    ]
    return list(filter(None, paragraphs))


def reasons_json(model: Model, found: Explanation) -> dict[str, Any]:
    dataset, names = model.dataset, list(model.dataset.columns)
    order = np.argsort(-abs(found.parts), kind="stable")
    keys = {"typical": found.typical, "reasons": {names[j]: found.parts[j] for j in order}}
    if dataset.target.names:
        keys["change"] = None
    if change := found.change:
        feature = dataset.features[change.feature]
        keys["change"] = {
            "column": feature.name,
            "value": _json_value(change.value, feature),
            "prediction": dataset.target.text(change.label),
        }
    return keys | _evidence_json(model, found.evidence)


def _evidence_json(model: Model, found: Neighborhood) -> dict[str, Any]:
    dataset, target = model.dataset, model.dataset.target
    names, adjustments = list(dataset.columns), dataset.sum_by_column(found.adjustments)

    def named(values: np.ndarray, mask: np.ndarray | None = None) -> dict[str, Any]:
        return {
            name: _json_value(values[j], dataset.features[j])
            for name, j in dataset.columns.items()
            if mask is None or mask[j]
        }

    keys: dict[str, Any] = {"clipping": found.correction}
    if target.names:
        keys = {
            "tally": {name: weight for name, _, weight in class_tally(model, found)},
            "calibration": found.correction,
            "tied": target.decoded(found.tied_classes).tolist(),
        }
    return keys | {
        "neighbors": [
            {
                "id": model.source.ids[row].item(),
                "shown": {name: cells[row] for name, cells in model.source.shown.items()},
                "label": target.decoded(target.values[row]),
                "adjusted": found.adjusted[at],
                "distance": found.distances[at],
                weight_name(model): found.weights[at],
                "values": named(model.complete[row]),
                "imputed": list(named(model.complete[row], np.isnan(dataset.values[row]))),
            }
            for at, row in enumerate(found.rows[:_MOST_IN_JSON])
        ],
        "n_neighbors": len(found.rows),
        "unlisted_weight": found.weights[_MOST_IN_JSON:].sum(),
        "unadjusted": found.unadjusted,
        "adjustments": {names[j]: adjustments[j] for j in np.flatnonzero(adjustments)},
        "drivers": dict(zip(names, found.drivers, strict=True)),
        "imputed": named(found.values, found.imputed),
        "outside": list(named(found.values, found.outside)),
    }


def _json_value(value: float, feature: Feature) -> float | str | None:
    if math.isnan(value):
        return None
    return value if feature.kind == "number" else display_value(value, feature)

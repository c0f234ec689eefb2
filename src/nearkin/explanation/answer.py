"""A prediction as columns, as JSON and as one line, where classes and numbers differ."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from nearkin.base.errors import InputError, listing
from nearkin.base.predictions import Predictions
from nearkin.model.model import Model
from nearkin.model.novelty import Novelty


def share_text(share: float) -> str:
    is_round = 0.01 <= share <= 0.99 or not 1e-9 < share < 1 - 1e-9
    return f"{share:.0%}" if is_round else f"{share:.2%}"


def class_words(model: Model, label: Any) -> str:
    """Name a class within a sentence, where a bare 0 or 1 would read as an amount."""
    name = model.dataset.target.text(label)
    return name if any(map(str.isalpha, name)) else f"{model.source.target or 'class'} = {name}"


def novelty_text(model: Model, novelty: Novelty) -> str:
    name = model.dataset.features[novelty.feature or 0].name
    return f"lying past the last known {name}" if novelty.is_order else f"having a new {name}"


def joined(names: Iterable[str]) -> str:
    """Join names for one cell, as a line of CSV with | for its comma."""
    return "|".join(
        '"' + name.replace('"', '""') + '"' if "|" in name or '"' in name else name
        for name in names
    )


def coverage_to_give(model: Model, asked: float | None) -> float | None:
    """Ranges are given wherever the model can size them, and sets only when asked for."""
    if asked is None:
        has_ranges = model.conformal and not model.dataset.target.names
        return model.conformal.usual_coverage() if model.conformal and has_ranges else None
    if model.conformal is None:
        raise InputError(
            "This model has format 1 or comes from no sweep, so it holds no validation predictions "
            "to size a range or a set by. Run `dvc repro` or fit a CV estimator, or leave out the "
            "coverage."
        )
    model.conformal.check(asked)
    return asked


def answer_columns(
    model: Model, predictions: Predictions, spans: np.ndarray | None, are_far: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the columns that a table of rows gains."""
    target = model.dataset.target
    columns = {"prediction": target.decoded(predictions.values)}
    if target.names:
        by_class = zip(target.names, predictions.details.T, strict=True)
        columns |= {f"p_{name}": column.round(12) for name, column in by_class}
        if spans is not None:
            columns["set"] = np.array([joined(target.decoded(each)) for each in spans], object)
    elif spans is not None:
        columns |= {"low": spans[:, 0], "high": spans[:, 1]}
    return columns | {"far": are_far}


def answer_keys(
    model: Model, prediction: Predictions, span: np.ndarray | None, coverage: float | None
) -> dict[str, Any]:
    target = model.dataset.target
    keys: dict[str, Any] = {"prediction": target.decoded(prediction.values)}
    if target.names:
        keys["share"] = prediction.details[prediction.values]
        keys["probabilities"] = dict(zip(target.names, prediction.details.tolist(), strict=True))
    if span is None:
        return keys
    if target.names:
        return keys | {"set": target.decoded(span).tolist(), "coverage": coverage}
    return keys | {"low": span[0], "high": span[1], "coverage": coverage}


def answer_words(model: Model, keys: dict[str, Any]) -> tuple[str, str]:
    """Return the answer, and how sure it is."""
    target, coverage = model.dataset.target, f"{100 * keys.get('coverage', 0):g}%"
    if target.names:
        kind = "chance" if model.calibration else "of the vote"
        return keys["prediction"], f"{share_text(keys['share'])} {kind}"
    if "low" not in keys:
        return target.text(keys["prediction"]), ""
    low, high = target.text(keys["low"]), target.text(keys["high"])
    return target.text(keys["prediction"]), f"{coverage} range {low} to {high}"


def set_words(keys: dict[str, Any]) -> str:
    if "set" not in keys:
        return ""
    return f"the {100 * keys['coverage']:g}% set is {listing(keys['set'], most=12)}"


def headline(model: Model, keys: dict[str, Any]) -> str:
    answer, sureness = answer_words(model, keys)
    line = f"{answer} ({sureness})" if sureness else answer
    return "; ".join(filter(None, [line, set_words(keys)]))

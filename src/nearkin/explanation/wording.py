"""Put an explanation into words that a client can follow."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nearkin.base.errors import listing
from nearkin.base.scores import percent
from nearkin.data.feature import TAG, WEEKDAY, display_value
from nearkin.explanation.answer import (
    answer_words,
    class_words,
    novelty_text,
    set_words,
    share_text,
)
from nearkin.explanation.comparables import (
    cell_text,
    comparables_notes,
    comparables_table,
    n_listed,
)
from nearkin.explanation.explain import Explanation, Neighborhood
from nearkin.explanation.text import ExplanationText, Step
from nearkin.model.model import Model

# So many reasons are named, if each is so much of them all.
_MOST_REASONS, _LEAST_SHARE = 7, 0.03


def in_words(
    model: Model, found: Explanation, keys: dict[str, Any], shown: Mapping[str, str]
) -> ExplanationText:
    """`keys` is the answer as JSON gives it, and `shown` is the query's cells in `load.show`."""
    answer, sureness = answer_words(model, keys)
    return ExplanationText(
        answer=answer,
        sureness="; ".join(filter(None, [sureness, set_words(keys)])),
        warnings=[*_overruling(model, found.evidence), *_farness(model, found.evidence)],
        steps=_steps(model, found),
        change=_change(model, found),
        table=comparables_table(model, found, shown),
        n_listed=n_listed(found.evidence),
        notes=comparables_notes(model, found),
    )


def _overruling(model: Model, evidence: Neighborhood) -> list[str]:
    """Say if something other than the chances decided between two classes."""
    target, (winner, chances) = model.dataset.target, evidence.prediction
    if len(evidence.tied_classes):
        rule = "the first label" if model.settings.ties == "first" else "the nearest voter"
        tied = listing(target.decoded(evidence.tied_classes))
        return [f"The vote is tied between {tied}, and is settled by {rule}."]
    if not target.names or evidence.total >= chances.max():
        return []
    likeliest = int(chances.argmax())
    own, other = class_words(model, winner), class_words(model, likeliest)
    weights = model.class_weights
    cutoff = weights[likeliest] / (weights[likeliest] + weights[winner])
    cutoff *= chances[likeliest] + chances[winner]
    return [
        f"{other} is likelier, at {share_text(chances.max())}, but missing {own} counts "
        f"{weights[winner] / weights[likeliest]:,.3g} times as much. So the answer is {own} once "
        f"its chance passes {percent(cutoff)}."
    ]


def _farness(model: Model, evidence: Neighborhood) -> list[str]:
    warnings, features = [], model.dataset.features
    novel = [model.novelties[at] for at in np.flatnonzero(evidence.novel)]
    if novel:
        causes = listing(novelty_text(model, novelty) for novelty in novel)
        sign = "chance" if model.dataset.target.names else "range"
        warnings.append(f"This row is harder to predict for {causes}. The {sign} allows for that.")
    if evidence.is_strange:
        warnings.append("This row is far outside the training data, so do not rely on this answer.")
    told = [novelty.feature for novelty in novel]
    if outside := [features[j].name for j in np.flatnonzero(evidence.outside) if j not in told]:
        warnings.append(f"No training row comes close to its {listing(outside)}.")
    return warnings


def _steps(model: Model, found: Explanation) -> list[Step]:
    """The amounts are rounded so that they add up as printed."""
    target, total, sizes = model.dataset.target, found.evidence.total, abs(found.parts)
    if target.names:
        name, layout, unit = class_words(model, found.evidence.prediction.values), ".1%", 0.001
        what = f"chance of {name}" if model.calibration else f"vote for {name}"
    else:
        what, (layout, unit) = "prediction", _layout(target.text(total or found.typical))

    names = list(model.dataset.columns)
    order = sorted(range(len(names)), key=lambda j: (-sizes[j], names[j]))[:_MOST_REASONS]
    named = [j for j in order if sizes[j] >= max(_LEAST_SHARE * sizes.sum(), unit)]
    if np.count_nonzero(sizes) == len(named) + 1:  # One column needs no line of "everything else".
        named = [j for j in order if sizes[j] >= unit]
    words = [f"The typical {what}", *(_state(model, found.evidence, names[j]) for j in named)]
    parts = np.append(found.parts[named], np.delete(found.parts, named).sum())
    typical, total = (round(value / unit) * unit for value in (found.typical, total))
    parts = _rounded_to_total(parts, total - typical, unit)
    if parts[-1]:
        words.append("everything else")

    ends = typical + np.cumsum([0, *parts[: len(words) - 1]])
    places = ((ends - ends.min()) / np.ptp(ends) if np.ptp(ends) else ends * 0 + 0.5).round(4)
    steps = [Step(words[0], f"{typical:{layout}}", places[0], places[0])]
    for at, part in enumerate(parts[: len(words) - 1]):
        steps.append(Step(words[at + 1], f"{part:+{layout}}", places[at], places[at + 1]))
    return [*steps, Step(f"This row's {what}", f"{total:{layout}}", places[-1], places[-1])]


def _rounded_to_total(parts: np.ndarray, total: float, unit: float) -> np.ndarray:
    """Round to multiples of `unit` that add up to `total`, moving those that lose least by it."""
    exact, whole = parts / unit, (parts / unit).round()
    n_short = round(total / unit - whole.sum())
    moved = np.argsort(np.where(parts == 0, np.inf, n_short * (whole - exact)), kind="stable")
    whole[moved[: abs(n_short)]] += np.sign(n_short)
    return whole * unit + 0.0


def _layout(shown: str) -> tuple[str, float]:
    """Return the format of a number that is written so, and the worth of its last digit."""
    digits, _, exponent = shown.partition("e")
    n_decimals = len(digits.partition(".")[2])
    if exponent:
        return f".{max(n_decimals, 3)}e", 10.0 ** (int(exponent) - max(n_decimals, 3))
    return f",.{n_decimals}f", 10.0**-n_decimals


def _state(model: Model, evidence: Neighborhood, name: str) -> str:
    """Say what the row has in a column."""
    dataset, at = model.dataset, model.dataset.columns[name]
    feature, value = dataset.features[at], evidence.values[at]
    if feature.kind == "text":
        return f"the words in {name}"
    if evidence.imputed[at] or np.isnan(value):
        tags = [
            display_value(own, each).strip("()")
            for own, each in zip(evidence.values, dataset.features, strict=True)
            if each.of == name and each.part == TAG
        ]
        return f"{name} is {next(filter(None, tags), 'missing')}"
    if not feature.is_number and value < 0:
        return f"{name} is new to the model"
    text = f"{name} is {cell_text(value, feature)}"
    for own, each in zip(evidence.values, dataset.features, strict=True):
        if each.of == name and each.part == WEEKDAY and own >= 0:
            text += f" (a {display_value(own, each)})"
    middle = model.medians[at]
    if feature.kind == "number" and not model.is_code(at) and middle != value:
        text += f" (usually {cell_text(middle, feature, 6)})"
    return text


def _change(model: Model, found: Explanation) -> str:
    target, change = model.dataset.target, found.change
    if not target.names:
        return ""
    if change is None:
        return "No change to a single column was found that gives another answer."
    feature = model.dataset.features[change.feature]
    new, old = (
        cell_text(v, feature) for v in (change.value, found.evidence.values[change.feature])
    )
    return (
        f"The answer would be {target.text(change.label)} if {feature.name} were {new} and not "
        f"{old}."
    )

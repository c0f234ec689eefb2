"""What the command says of a prediction, where classes and numbers differ."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nearkin.base.errors import count, listing
from nearkin.base.predictions import Predictions
from nearkin.model.explain import Explanation
from nearkin.model.model import Model
from nearkin.model.novelty import Novelty


def share_text(share: float) -> str:
    is_round = 0.01 <= share <= 0.99 or not 1e-9 < share < 1 - 1e-9
    return f"{share:.0%}" if is_round else f"{share:.2%}"


def novelty_text(model: Model, novelty: Novelty) -> str:
    name = model.dataset.features[novelty.feature or 0].name
    return f"lying past the last known {name}" if novelty.is_order else f"having a new {name}"


def joined(names: Iterable[str]) -> str:
    """Join names for one cell, as a line of CSV with | for its comma."""
    return "|".join(
        '"' + name.replace('"', '""') + '"' if "|" in name or '"' in name else name
        for name in names
    )


class SumWords(NamedTuple):
    """The words and the number format of the sum that leads to a prediction."""

    first: str
    correction: str
    last: str
    layout: str


class Wording(ABC):
    weight_name: ClassVar[str]

    def __init__(self, model: Model) -> None:
        self._model, self._target = model, model.dataset.target

    @abstractmethod
    def columns(self, predictions: Predictions, spans: np.ndarray | None) -> dict[str, np.ndarray]:
        """Return the columns that a file gets beside `prediction`."""

    @abstractmethod
    def keys(self, prediction: Predictions, span: np.ndarray | None) -> dict[str, Any]:
        """Return the keys that JSON gets beside `prediction`."""

    @abstractmethod
    def headline(self, answer: dict[str, Any]) -> str: ...

    @abstractmethod
    def reason_keys(self, found: Explanation) -> dict[str, Any]: ...

    @abstractmethod
    def labels_text(self, found: Explanation) -> str:
        """Sum up the neighbors' labels."""

    @abstractmethod
    def sums(self, found: Explanation) -> SumWords: ...

    def label_heading(self) -> str:
        return "label"

    def notes(self, found: Explanation) -> list[str]:
        return []


class ClassWording(Wording):
    weight_name = "vote"

    def columns(self, predictions: Predictions, spans: np.ndarray | None) -> dict[str, np.ndarray]:
        by_class = zip(self._target.names, predictions.details.T, strict=True)
        columns = {f"p_{name}": column.round(12) for name, column in by_class}
        if spans is not None:
            columns["set"] = np.array([joined(self._target.decoded(s)) for s in spans], object)
        return columns

    def keys(self, prediction: Predictions, span: np.ndarray | None) -> dict[str, Any]:
        winner, details = prediction
        probabilities = dict(zip(self._target.names, details.tolist(), strict=True))
        keys = {"share": details[winner], "probabilities": probabilities}
        if span is not None:
            keys["set"] = self._target.decoded(span).tolist()
        return keys

    def headline(self, answer: dict[str, Any]) -> str:
        kind = "chance" if self._model.calibration else "of the vote"
        line = f"{answer['prediction']} ({share_text(answer['share'])} {kind})"
        if "set" in answer:
            line += f"; the {100 * answer['coverage']:g}% set is {listing(answer['set'], most=12)}"
        return line

    def reason_keys(self, found: Explanation) -> dict[str, Any]:
        return {
            "tally": {name: weight for name, _, weight in self._tally(found)},
            "calibration": found.correction,
            "tied": self._target.decoded(found.tied_classes).tolist(),
        }

    def labels_text(self, found: Explanation) -> str:
        return listing(
            f"{name} ({count(n_rows, 'row')}, {share_text(weight)} of the vote)"
            for name, n_rows, weight in self._tally(found)
        )

    def sums(self, found: Explanation) -> SumWords:
        name = self._target.text(found.prediction.values)
        return SumWords(
            f"The neighbours' vote for {name}", "calibration", f"Chance of {name}", ".1%"
        )

    def notes(self, found: Explanation) -> list[str]:
        if len(found.tied_classes):
            is_first = self._model.settings.ties == "first"
            rule = "the first label" if is_first else "the nearest voter"
            tied = listing(self._target.decoded(found.tied_classes))
            return [f"The vote is tied between {tied}, and is settled by {rule}."]
        if found.total < found.prediction.details.max():
            likeliest = self._target.text(found.prediction.details.argmax())
            return [f"{likeliest} is likelier, but the class weights make this the safer answer."]
        return []

    def _tally(self, found: Explanation) -> list[tuple[str, int, float]]:
        """Return each class among the neighbors, with its rows and its share, heaviest first."""
        labels = self._target.values[found.rows]
        sizes, weights = np.bincount(labels), np.bincount(labels, found.weights)
        order = np.argsort(-weights, kind="stable")
        return [(self._target.names[c], sizes[c], weights[c]) for c in order if sizes[c]]


class NumberWording(Wording):
    weight_name = "weight"

    def columns(self, predictions: Predictions, spans: np.ndarray | None) -> dict[str, np.ndarray]:
        return {} if spans is None else {"low": spans[:, 0], "high": spans[:, 1]}

    def keys(self, prediction: Predictions, span: np.ndarray | None) -> dict[str, Any]:
        return {} if span is None else {"low": span[0], "high": span[1]}

    def headline(self, answer: dict[str, Any]) -> str:
        line = self._target.text(answer["prediction"])
        if "low" in answer:
            low, high = self._target.text(answer["low"]), self._target.text(answer["high"])
            line += f" ({100 * answer['coverage']:g}% range {low} to {high})"
        return line

    def reason_keys(self, found: Explanation) -> dict[str, Any]:
        return {"clipping": found.correction}

    def labels_text(self, found: Explanation) -> str:
        labels = self._target.values[found.rows]
        return f"from {self._target.text(labels.min())} to {self._target.text(labels.max())}"

    def sums(self, found: Explanation) -> SumWords:
        shown = self._target.text(found.total or found.unadjusted)
        layout = ".3e" if "e" in shown else f",.{len(shown.partition('.')[2])}f"
        first = "The neighbours' weighted mean"
        return SumWords(first, "the least that is predicted", "Prediction", layout)

    def label_heading(self) -> str:
        return self._model.source.target or "label"


def wording_for(model: Model) -> Wording:
    types: dict[str, type[Wording]] = {"classes": ClassWording, "numbers": NumberWording}
    return types[model.dataset.target.task](model)

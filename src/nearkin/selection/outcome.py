"""What a sweep found. Everything here follows from its tallies, with no further search."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from nearkin.features.dataset import Dataset
from nearkin.params.sections import SelectParams
from nearkin.selection.choose import choose
from nearkin.selection.estimate import baseline, estimate, expected_mix
from nearkin.selection.plan import Plan, Setting
from nearkin.selection.scores import SCORE_WORDS, score
from nearkin.selection.splits import Splits


@dataclass(frozen=True)
class Outcome:
    best_k: int
    distance: str
    weights: str
    accuracy: float  # the mean over the splits, at that k
    score: str  # the name of the score that chose k, which the fields below are in
    rule: str
    mean: float
    standard_error: float
    plateau: list[int]
    estimate: float
    interval: list[float]
    baseline: float

    def position(self, plan: Plan) -> tuple[int, int]:
        """Return where the chosen candidate lies among the plan's settings and values of k."""
        return plan.settings.index(Setting(self.distance, self.weights)), plan.ks.index(self.best_k)

    def summary(self) -> dict[str, Any]:
        """Return the content of metrics/summary.json. More would not fit in 100 columns."""
        fields = asdict(self) | {"error": _tidy(1 - self.accuracy)}
        keys = ["best_k", "distance", "weights", "accuracy", "error", "estimate", "baseline"]
        return {key: fields[key] for key in keys}

    def sentence(self) -> str:
        """Return the answer in words that need no training."""
        value, low, high, guess = map(percent, (self.estimate, *self.interval, self.baseline))
        neighbors = "nearest row" if self.best_k == 1 else f"{self.best_k} nearest rows"
        if (self.distance, self.weights) != ("euclidean", "uniform"):
            neighbors += f" ({self.distance} distance, {self.weights} weights)"
        expected = (
            f"about {value} of new rows to be labelled correctly"
            if self.score == "accuracy"
            else f"a {SCORE_WORDS[self.score]} of about {value} on new rows"
        )
        return (
            f"Use k = {self.best_k}: let the {neighbors} decide each label. Expect {expected} "
            f"(probably between {low} and {high}); always guessing the commonest class would "
            f"get {guess}."
        )


def conclude(
    dataset: Dataset,
    splits: Splits,
    plan: Plan,
    by_split: np.ndarray,
    by_bundle: np.ndarray,
    params: SelectParams,
) -> Outcome:
    choice = choose(by_split, splits.n_training, params.score, params.rule)
    chosen = by_split[:, choice.setting, choice.k]
    n_units = int(np.count_nonzero(np.bincount(splits.validated_units)))
    mix = expected_mix(by_split, dataset.class_sizes)
    expected = estimate(by_bundle, params.score, choice.margin, n_units, mix)
    return Outcome(
        plan.ks[choice.k],
        *plan.settings[choice.setting],
        accuracy=_tidy(math.fsum(score(chosen, "accuracy")) / len(splits)),
        score=params.score,
        rule=params.rule,
        mean=_tidy(math.fsum(score(chosen, params.score)) / len(splits)),
        standard_error=_tidy(choice.standard_error),
        plateau=np.array(plan.ks)[choice.plateau].tolist(),
        estimate=_tidy(expected.value),
        interval=[_tidy(expected.low), _tidy(expected.high)],
        baseline=_tidy(baseline(by_split, int(dataset.class_sizes.argmax()), params.score)),
    )


def percent(share: float) -> str:
    """Return a share as a percentage that does not round a fault away."""
    return f"{min(share, 0.9999):.2%}" if 0.995 < share < 1 else f"{share:.1%}"


def runs(chosen: Sequence[int], ks: Sequence[int]) -> list[tuple[int, int]]:
    """Return the first and last of each run of `chosen` values that are adjacent in `ks`."""
    edges = np.flatnonzero(np.diff(np.isin(ks, chosen), prepend=False, append=False))
    return [(ks[first], ks[stop - 1]) for first, stop in edges.reshape(-1, 2)]


def runs_text(chosen: Sequence[int], ks: Sequence[int]) -> str:
    return ", ".join(f"{a}" if a == b else f"{a} to {b}" for a, b in runs(chosen, ks))


def _tidy(value: float) -> float:
    """Drop the last bits, which may differ between machines."""
    return round(value, 12)

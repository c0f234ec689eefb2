"""What a sweep compares, and whether the table allows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from nearkin.errors import InputError
from nearkin.features.dataset import Dataset
from nearkin.params.sections import ModelSettings, Params, SweepParams
from nearkin.selection.splits import Splits

MAX_PREDICTIONS = 2_000_000_000
MAX_CLASSES = 5_000
MAX_SCORES = 2_000_000
MAX_TALLIES = 100_000_000
# The estimate resamples at least this many bundles of rows, each with tallies of its own.
MIN_BUNDLES = 50


def usual_k_max(splits: Splits) -> int:
    """Return the default k_max, or as much of it as a small table allows."""
    return min(SweepParams().k_max, int(splits.n_training.min()))


class Setting(NamedTuple):
    """A candidate is a setting and a k."""

    distance: str
    weights: str


@dataclass(frozen=True)
class Plan:
    ks: tuple[int, ...]  # ascending
    distances: tuple[str, ...]
    weights: tuple[str, ...]
    p: float
    class_weight: str | None
    ties: str
    scale: str
    impute_k: int
    k_name: str = "k"  # what the user calls the largest k

    @classmethod
    def of(cls, params: Params, ks: Iterable[int] = (), k_name: str = "sweep.k_max") -> "Plan":
        """Return the plan that `params` describe, with other values of k if `ks` are given."""
        sweep = params.sweep
        return cls(
            tuple(sorted(set(ks or sweep.ks))),
            tuple(dict.fromkeys(sweep.distances)),
            tuple(dict.fromkeys(sweep.weights)),
            sweep.p,
            sweep.class_weight,
            sweep.ties,
            params.scale.method,
            params.impute.k,
            k_name,
        )

    @property
    def settings(self) -> list[Setting]:
        return [Setting(*pair) for pair in product(self.distances, self.weights)]

    def model_settings(self, k: int, distance: str, weights: str) -> ModelSettings:
        """Return the settings of a model that uses one of the candidates."""
        shared = {name: getattr(self, name, None) for name in ModelSettings.model_fields}
        return ModelSettings.model_validate(
            shared | {"k": k, "distance": distance, "weights": weights}
        )

    def check(self, dataset: Dataset, splits: Splits) -> None:
        """Refuse a sweep that cannot run, before any work is done."""
        if len(dataset.classes) > MAX_CLASSES:
            raise InputError(
                f"The target has {len(dataset.classes):,} classes, and the limit is "
                f"{MAX_CLASSES:,}. Check that it is the right column, or merge rare classes."
            )
        fewest = splits.n_training.min()
        if self.ks[-1] > fewest:
            which = "each" if fewest == splits.n_training.max() else "one"
            raise InputError(
                f"{self.k_name} is {self.ks[-1]}, but {which} split trains on {fewest:,} "
                f"row{'s' * int(fewest != 1)}. Lower it to {fewest} or less."
            )
        n_candidates = len(self.ks) * len(self.settings)
        most = min(
            MAX_PREDICTIONS // len(splits.validations[0]),
            MAX_SCORES // len(splits),
            MAX_TALLIES // (max(len(splits), MIN_BUNDLES) * len(dataset.classes)),
        )
        if n_candidates > most:
            raise InputError(
                f"The sweep has {n_candidates:,} candidates (values of k, times distances, times "
                f"weightings), but with these rows, classes and splits {most:,} would fit. "
                "Use a larger step between values of k, or fewer splits."
            )

"""What a sweep keeps of its predictions: their tallies, from which every score follows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nearkin.base.archive import read_archive, write_archive
from nearkin.base.scores import Score, scores_of
from nearkin.params.sections import Candidate, TrendForm
from nearkin.selection.plan import Plan

# What the neighbors are measured against.
GUESS, LAST_TIME, TREND, BOOSTED_TREND = "guess", "last time", "trend alone", "boosted trend alone"
TRENDS = {
    TrendForm(log_target=False, boost=False): TREND,
    TrendForm(log_target=True, boost=False): "log trend alone",
    TrendForm(log_target=False, boost=True): BOOSTED_TREND,
    TrendForm(log_target=True, boost=True): "boosted log trend alone",
}
_PARTS = ("by_split", "by_block", "of_baselines")


@dataclass(frozen=True)
class Tallies:
    """Each dict has an entry for each of the plan's tallies, whose own axes come last."""

    plan: Plan
    baselines: tuple[str, ...]
    by_split: dict[str, np.ndarray]  # (n_splits, n_candidates, n_ks, ...)
    by_block: dict[str, np.ndarray]  # (n_blocks, n_candidates, n_ks, ...)
    of_baselines: dict[str, np.ndarray]  # (n_splits, n_baselines, 1, ...)

    def scores(self, score: Score) -> np.ndarray:
        """Return the scores (n_splits, n_candidates, n_ks)."""
        return score.of(self.by_split[score.tally])

    def table(self) -> dict[str, np.ndarray]:
        """Return the columns of metrics/sweep.csv: a row for each candidate, split and k."""
        plan = self.plan
        scores = {s.name: self.scores(s).swapaxes(0, 1) for s in scores_of(*plan.tallies)}
        candidates, splits, ks = np.indices(next(iter(scores.values())).shape)
        names = plan.candidate_names
        columns = {
            **{key: np.array([each[key] for each in names])[candidates] for key in names[0]},
            "split": splits,
            "k": np.array(plan.ks)[ks],
            **scores,
        }
        return {name: column.ravel() for name, column in columns.items()}

    def position(self, candidate: Candidate, k: int) -> tuple[int, int]:
        return self.plan.candidates.index(candidate), self.plan.ks.index(k)

    def write(self, path: Path) -> None:
        arrays = {f"{p}.{name}": a for p in _PARTS for name, a in getattr(self, p).items()}
        write_archive(path, [self.plan.model_dump(mode="json"), self.baselines], **arrays)

    @classmethod
    def read(cls, path: Path) -> Self:
        (content, baselines), arrays = read_archive(path)
        plan = Plan.model_validate(content)
        parts = ({name: arrays[f"{p}.{name}"] for name in plan.tallies} for p in _PARTS)
        return cls(plan, tuple(baselines), *parts)

"""What a sweep found."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from nearkin.base.atomic import read_json, write_json
from nearkin.base.scores import SCORES, Score, tidy
from nearkin.params.choices import Task
from nearkin.params.fields import Section
from nearkin.params.sections import Candidate
from nearkin.selection.tallies import GUESS, LAST_TIME, Tallies
from nearkin.selection.trial import Trial
from nearkin.splits.suspects import Kind


class Costs(Section):
    """Per row, in units of a mistake that costs 1."""

    expected: float
    baseline: float  # of the best fixed answer
    fixed_answer: str
    # Of two classes, the costlier one to miss, and the probability above which it is predicted.
    sought: str | None
    cutoff: float | None


class Contrast(Section):
    """The score on rows that share something with training rows, and the worse one on others."""

    column: str
    kind: Kind
    known: float
    new: float


class Outcome(Section):
    task: Task
    candidate: Candidate
    best_k: int
    headline: dict[str, float]  # the target's usual scores: means over the splits, at that k
    score_name: str  # the score that chose k, which the fields below are in
    rule: str
    mean: float
    standard_error: float
    plateau: list[int]
    estimate: float
    interval: tuple[float, float]
    baseline: float
    baseline_words: str
    # The mean score of each baseline, and of each variant at its best.
    ladder: dict[str, float]
    costs: Costs | None
    contrasts: tuple[Contrast, ...] = ()  # the worst first

    def with_contrasts(self, trials: Iterable[Trial]) -> Self:
        contrasts = [
            Contrast(
                column=trial.column,
                kind=trial.kind,
                known=self.estimate if trial.known is None else trial.known,
                new=self.estimate if trial.new is None else trial.new,
            )
            for trial in trials
            if (trial.known, trial.new) != (None, None)
        ]
        contrasts.sort(key=lambda each: (float(self.score.merit(each.new)), each.column))
        # A name and its code give the same figures, which are worth stating once.
        stated = {(each.known, each.new): each for each in reversed(contrasts)}
        contrasts = [
            each
            for each in contrasts
            if each in stated.values() and self.score.is_worse(each.new, each.known)
        ]
        return self.model_copy(update={"contrasts": tuple(contrasts)})

    def both_estimates(self) -> dict[str, float | None]:
        worst = self.contrasts[0] if self.contrasts else None
        return {
            "estimate_known": worst.known if worst else None,
            "estimate_new": worst.new if worst else None,
        }

    @property
    def score(self) -> Score:
        return SCORES[self.score_name]

    @property
    def mean_baseline(self) -> float:
        """The baseline as a mean over the splits, to set beside other such means."""
        return self.ladder[harder_baseline(self.ladder, self.score)]

    def summary(self) -> dict[str, Any]:
        """Return the content of metrics/summary.json. `dvc metrics show` has room for no more."""
        summary = {
            "best_k": self.best_k,
            **self.candidate.names,
            **{name: on for name, on in self.candidate.trend_form._asdict().items() if on},
            **with_error_rate(self.headline),
            "score": self.score_name,
            "estimate": self.estimate,
            "baseline": self.baseline,
        }
        if costs := self.costs:
            summary |= {"cost": costs.expected, "baseline_cost": costs.baseline}
            summary |= {"cutoff": costs.cutoff} if costs.cutoff else {}
        return summary

    def curve(self, tallies: Tallies) -> dict[str, np.ndarray]:
        """Return the columns of plots/k_curve.csv."""
        ks, (winner, _) = np.array(tallies.plan.ks), tallies.position(self.candidate, self.best_k)
        means = np.array(list(map(tidy, tallies.scores(self.score)[:, winner].mean(axis=0))))
        names, baselines = np.full(len(ks), self.score_name), np.full(len(ks), self.mean_baseline)
        return {"k": ks, "score": means, "name": names, "baseline": baselines}

    def write(self, path: Path) -> None:
        """The summary's keys stand beside the fields, for those who read the file."""
        write_json(self.summary() | self.both_estimates() | self.model_dump(), path)

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_json(path)
        return cls.model_validate({name: content[name] for name in cls.model_fields})


def harder_baseline(ladder: dict[str, float], score: Score) -> str:
    simple = [name for name in (GUESS, LAST_TIME) if name in ladder]
    return max(simple, key=lambda name: float(score.merit(ladder[name])))


def with_error_rate(scores: dict[str, float]) -> dict[str, float]:
    if "accuracy" not in scores:
        return scores
    return scores | {"error_rate": round(1 - scores["accuracy"], 12)}

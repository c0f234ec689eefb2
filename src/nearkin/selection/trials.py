"""Score the winner on rows unlike those of its splits: of a new store, say, or a later year."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.base.scores import Score
from nearkin.data.dataset import Dataset
from nearkin.data.link import ROW_ORDER
from nearkin.params.sections import Candidate
from nearkin.selection.choose import Choice
from nearkin.selection.setup import SweepSetup
from nearkin.selection.tallies import Tallies
from nearkin.selection.trial import Evidence, Trial
from nearkin.splits.apart import folds, with_groups_apart, with_later_rows
from nearkin.splits.forward import LEAST_HORIZON
from nearkin.splits.splits import HeldOut, Splits
from nearkin.splits.suspects import ORDERS, Suspect, find_suspects

if TYPE_CHECKING:
    from nearkin.selection.rescoring import Validated

_FEWEST_FOLDS, _MOST_FOLDS = 3, 10
_N_RUNS, _N_REDONE = 10, 4


def run_trials(
    setup: SweepSetup,
    tallies: Tallies,
    choice: Choice,
    score: Score,
    kept: Predictions | None,
    with_row_order: bool,
) -> list[Trial]:
    """Return a trial for each link that matters. `kept` is what the sweep kept."""
    suspects = find_suspects(setup.dataset, _unexplained(setup, tallies, choice), with_row_order)
    trials = [
        Trial(each.link.column, each.kind, each.share)
        for each in suspects
        if not each.is_worth_measuring
    ]
    doubted = [suspect for suspect in suspects if suspect.is_worth_measuring]
    winner, k = tallies.plan.candidates[choice.candidate], tallies.plan.ks[choice.k]
    # Trees take long to fit again, so a suspect must first matter without them.
    if doubted and winner.boost:
        screen = _Judge(setup, winner.model_copy(update={"boost": False}), k, score, None)
        doubted = [suspect for suspect in doubted if screen.trial(suspect)]
    if doubted:
        judge = _Judge(setup, winner, k, score, kept)
        trials += filter(None, map(judge.trial, doubted))
    return trials


class _Judge:
    def __init__(
        self,
        setup: SweepSetup,
        candidate: Candidate,
        k: int,
        score: Score,
        kept: Predictions | None,
    ) -> None:
        # These import numba, which picking k for an ordinary table does not.
        from nearkin.selection.rescoring import Rescorer, Validated, thinned
        from nearkin.selection.sweep import predictions_at

        self._dataset, self._splits, self._score = setup.dataset, setup.splits, score
        self._rescorer = Rescorer(setup, candidate, k, score)
        if kept is None and isinstance(setup.splits, HeldOut):
            # The table is large, so some rows of a few splits say enough.
            is_used = np.arange(len(setup.splits)) % -(-len(setup.splits) // _N_REDONE) == 0
            self._splits = thinned(setup.splits.among(is_used), self._rescorer.places)
            setup = replace(setup, splits=self._splits)
        self._usual = Validated.of(self._splits, *predictions_at(setup, candidate, [k], kept))

    def trial(self, suspect: Suspect) -> Trial | None:
        try:
            if suspect.kind == "subject":
                return self._known_subjects(suspect)
            if suspect.kind in ORDERS:
                return self._later_rows(suspect)
            return self._new_groups(suspect)
        except InputError:  # Too few groups or times to say.
            return None

    def _known_subjects(self, suspect: Suspect) -> Trial | None:
        ungrouped = replace(self._dataset, group=None)
        splits = folds(ungrouped, _n_folds(self._splits), self._splits.gap)
        known = self._rescorer.validate(splits)
        has_own = splits.trained_codes(suspect.link.codes)
        known = known.among(has_own[known.splits, suspect.link.codes[known.rows]])
        if not self._rescorer.is_clearly_worse(self._usual, known):
            return None
        return Trial(suspect.link.column, suspect.kind, known=self._scored(known))

    def _new_groups(self, suspect: Suspect) -> Trial | None:
        link, splits = suspect.link, self._splits
        new = self._rescorer.validate(
            with_groups_apart(self._dataset, link, _n_folds(splits), splits.gap)
        )
        is_known = splits.trains_on_own(link.codes)
        known = self._usual.among(is_known)
        if not self._rescorer.is_clearly_worse(new, known):
            return None
        return Trial(
            link.column,
            suspect.kind,
            # Where nearly every row's value is known, the estimate is the better figure for them.
            known=self._scored(known) if is_known.mean() < 0.95 else None,
            new=self._scored(new),
            evidence=Evidence(new.rows, link.codes[new.rows], np.zeros(0), *new.predictions),
        )

    def _later_rows(self, suspect: Suspect) -> Trial | None:
        link, times = suspect.link, suspect.link.codes
        splits, firsts = with_later_rows(self._dataset, link, self._splits.gap)
        later = self._rescorer.validate(splits)
        n_before = np.append(0, np.cumsum(np.bincount(times)))
        n_between = n_before[times[later.rows]] - n_before[firsts[later.splits]]
        is_next = n_between < (1 if suspect.kind == "year" else LEAST_HORIZON * len(times))

        if suspect.kind == "ahead":
            is_worse = self._rescorer.is_clearly_worse(later.among(~is_next), self._usual)
            ahead = _ahead(self._dataset, link.column, splits.train, later)
            reach = float(ahead[is_next].max(initial=0)) if is_worse else None
            return Trial(link.column, "ahead", reach=reach, evidence=_in_runs(later, times, ahead))

        upcoming = later.among(is_next)
        if not self._rescorer.is_clearly_worse(upcoming, self._usual):
            return None
        if link.column == ROW_ORDER or link.column not in self._dataset.columns:
            evidence = _in_runs(upcoming, times, np.zeros(0))
        else:
            evidence = _in_runs(
                later, times, _ahead(self._dataset, link.column, splits.train, later)
            )
        return Trial(link.column, suspect.kind, new=self._scored(upcoming), evidence=evidence)

    def _scored(self, validated: Validated) -> float:
        return validated.scored(self._dataset.target, self._score)


def _unexplained(setup: SweepSetup, tallies: Tallies, choice: Choice) -> float:
    """Return the winner's squared error, or its error rate, over that of a fixed answer."""
    target = setup.dataset.target
    mean = tallies.scores(target.score(None))[:, choice.candidate, choice.k].mean()
    if target.names:
        share = (1 - mean) / max(1 - target.classes.sizes.max() / len(target.values), 1e-9)
    else:
        share = (mean / (target.values.std() or 1)) ** 2
    return min(float(share), 1)


def _n_folds(splits: Splits) -> int:
    """Return how many folds train on about as many rows as these splits do."""
    n_folds = splits.n_rows / max(splits.n_rows - splits.n_training.mean(), 1)
    return int(np.clip(round(n_folds), _FEWEST_FOLDS, _MOST_FOLDS))


def _ahead(dataset: Dataset, column: str, train: np.ndarray, later: Validated) -> np.ndarray:
    """Return how far each row lies past its split's training rows, in the column's units."""
    values = dataset.values[:, dataset.columns[column]]
    lasts = np.array([np.fmax.reduce(values[rows], initial=-np.inf) for rows in train.T])
    return np.nan_to_num(values[later.rows] - lasts[later.splits], posinf=0).clip(0)


def _in_runs(later: Validated, times: np.ndarray, ahead: np.ndarray) -> Evidence:
    own = times[later.rows]
    runs = np.searchsorted(np.sort(own), own) * _N_RUNS // len(own)
    return Evidence(later.rows, runs, ahead, *later.predictions)

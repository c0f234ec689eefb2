"""The one test of related rows: does the winner score clearly worse when they stay on one side?"""

from typing import NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.base.scores import SCORES, Score, jackknife_error, tidy
from nearkin.data.target import Target
from nearkin.params.sections import Candidate
from nearkin.selection.setup import SweepSetup
from nearkin.selection.sweep import predictions_at
from nearkin.selection.tallying import tally_by_block
from nearkin.splits.order import content_order
from nearkin.splits.splits import HeldOut, Splits

_MOST_VALIDATIONS, _N_BLOCKS = 20_000, 50
_N_ERRORS = 2  # standard errors, for a difference to be clear
# These notice what a few large errors, or a rare class, would hide from the user's own score.
STEADY_SCORES = {"classes": SCORES["balanced_accuracy"], "numbers": SCORES["mae"]}


class Validated(NamedTuple):
    """Predictions of rows that were held out."""

    rows: np.ndarray
    splits: np.ndarray  # the number of the split that each is scored in
    predictions: Predictions

    @classmethod
    def of(cls, splits: Splits, predictions: Predictions) -> Validated:
        return cls(splits.validations[0], splits.scored_in, predictions)

    def among(self, is_kept: np.ndarray) -> Validated:
        return Validated(self.rows[is_kept], self.splits[is_kept], self.predictions.at(is_kept))

    def tallies(self, target: Target, score: Score, blocks: np.ndarray) -> np.ndarray:
        """`blocks` has the block of each row of the table."""
        truth, own = target.take(self.rows), blocks[self.rows]
        return tally_by_block(score.tally, truth, self.splits, own, self.predictions)

    def scored(self, target: Target, score: Score) -> float:
        one_block = np.zeros(len(target.values), np.int64)
        return tidy(float(score.of(self.tallies(target, score, one_block)[0])))


class Rescorer:
    """Validates a winner on other splits, in which it still learns as the final model will."""

    def __init__(self, setup: SweepSetup, candidate: Candidate, k: int, score: Score) -> None:
        self._setup, self._candidate, self._k = setup, candidate, k
        self._target = setup.dataset.target
        self._scores = dict.fromkeys([score, STEADY_SCORES[self._target.task]])
        # Samples and blocks go by content, so that the order of the rows does not decide them.
        self.places = np.argsort(content_order(setup.dataset)[0])

    def validate(self, splits: HeldOut) -> Validated:
        splits = thinned(splits, self.places)
        usable = np.flatnonzero(splits.train.any(axis=0) & splits.validate.any(axis=0))
        if not len(usable):
            raise InputError("No split has both training and validation rows.")
        splits = splits.among(np.isin(np.arange(len(splits)), usable))
        setup = SweepSetup.of(self._setup.dataset, splits, self._setup.plan, self._setup.workers)
        k = min(self._k, int(splits.n_training.min()))
        [predictions] = predictions_at(setup, self._candidate, [k])
        return Validated(splits.validations[0], usable[splits.scored_in], predictions)

    def is_clearly_worse(self, new: Validated, known: Validated) -> bool:
        """Compare them on the rows that both validate, since some rows are harder than others."""
        common = np.intersect1d(new.rows, known.rows)
        if len(common) < 2:
            return False
        blocks = np.zeros(len(self.places), np.int64)
        blocks[common[np.argsort(self.places[common])]] = np.arange(len(common)) % _N_BLOCKS
        both = [each.among(np.isin(each.rows, common)) for each in (new, known)]
        for score in self._scores:
            after, before = (each.tallies(self._target, score, blocks) for each in both)
            error = jackknife_error(score.without_each(before) - score.without_each(after))
            worse, usual = (float(score.of(each.sum(axis=0))) for each in (after, before))
            if score.is_worse(worse, usual) and abs(worse - usual) > _N_ERRORS * error:
                return True
        return False


def thinned(splits: HeldOut, places: np.ndarray) -> HeldOut:
    """Validate only a sample of a large table's rows. `places` orders them by content."""
    # Steps are powers of two, so that any two samples share all the rows that they can.
    step = 1 << int(np.count_nonzero(splits.validate) // _MOST_VALIDATIONS).bit_length()
    return HeldOut(splits.train, splits.validate & (places % step == 0)[:, None], None, splits.gap)

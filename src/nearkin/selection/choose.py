"""Pick k from the scores, and say which other values are as good."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nearkin.base.scores import Score, jackknife_error
from nearkin.selection.tallies import Tallies
from nearkin.splits.splits import Splits

# Means this close, in relative terms, are equal: they differ by rounding alone.
_NOISE = 1e-12


@dataclass(frozen=True)
class Choice:
    candidate: int  # a position in Plan.candidates
    k: int  # a position in Plan.ks
    standard_error: float  # of the best mean score
    margin: float | None  # what the rule gives up for a larger k
    plateau: np.ndarray  # (n_ks,) bool: within one error of the best, for the same candidate


def mean_by_candidate(tallies: Tallies, score: Score) -> pd.Series[float]:
    """Return the mean score over the splits, by k and candidate. Errors are negated."""
    means = _levelled(score.merit(tallies.scores(score)).mean(axis=0))
    names = [tallies.plan.ks, range(len(tallies.plan.candidates))]
    return pd.Series(means.T.ravel(), pd.MultiIndex.from_product(names, names=["k", "candidate"]))


def choose(
    tallies: Tallies, splits: Splits, score: Score, rule: str, best_k: int, candidate: int
) -> Choice:
    """Apply the rule, given the k and the candidate that have the best mean."""
    merits, top = score.merit(tallies.scores(score)), tallies.plan.ks.index(best_k)
    means = merits.mean(axis=0)
    if len(merits) > 1:
        # Splits share training rows, so their scores are not independent, and more splits
        # never shrink the error to nothing (Nadeau and Bengio, 2003).
        overlap = len(splits.validations[0]) / splits.n_training.sum()
        error = math.sqrt(merits[:, candidate, top].var(ddof=1) * (1 / len(merits) + overlap))
    elif score.is_percent:
        error = _binomial_error(tallies.by_split[score.tally][0, candidate, top], score)
    else:
        error = jackknife_error(
            score.without_each(tallies.by_block[score.tally][:, candidate, top])
        )
    plateau = means[candidate] >= _blurred(means[candidate, top]) - error
    if rule == "one_std_err":
        return Choice(candidate, int(np.flatnonzero(plateau)[-1]), error, error, plateau)
    return Choice(candidate, top, error, None, plateau)


def pick(means: np.ndarray, margin: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the candidate and k with the highest of `means` (..., n_candidates, n_ks).

    Equal means go to the smaller k, and then to the earlier candidate. With a margin, the
    largest k of that candidate that comes within the margin is taken instead.
    """
    *others, n_candidates, n_ks = means.shape
    levelled = _levelled(means)
    by_k = levelled.swapaxes(-2, -1).reshape(*others, n_ks * n_candidates)
    k, candidate = np.divmod(by_k.argmax(axis=-1), n_candidates)
    if margin is not None:
        is_near = means >= levelled.max(axis=(-2, -1), keepdims=True) - margin
        own = np.take_along_axis(is_near, np.expand_dims(candidate, (-2, -1)), axis=-2)
        k = n_ks - 1 - own[..., 0, ::-1].argmax(axis=-1)
    return candidate, k


def _levelled(means: np.ndarray) -> np.ndarray:
    """Make equal the means that differ from the highest by rounding alone."""
    return np.minimum(means, _blurred(means.max(axis=(-2, -1), keepdims=True)))


def _blurred(highest: np.ndarray) -> np.ndarray:
    return highest - _NOISE * abs(highest)


def _binomial_error(tallies: np.ndarray, score: Score) -> float:
    """Return the error of one split's share of right answers, which has no others to vary from."""
    tp, _, fn = tallies.T
    if score.pools_classes:
        tp, fn = tp.sum(keepdims=True), fn.sum(keepdims=True)
    # The other scores are means over classes; recall's error stands in for F1's.
    sizes = (tp + fn)[tp + fn > 0]
    recalls = tp[tp + fn > 0] / sizes
    return math.sqrt((recalls * (1 - recalls) / sizes).sum()) / len(sizes)

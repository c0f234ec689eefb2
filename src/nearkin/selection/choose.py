"""Pick k from the scores, and say which other values are as good."""

import math
from dataclasses import dataclass

import numpy as np

from nearkin.selection.scores import score

# Means this close are equal: they differ by rounding alone.
_NOISE = 1e-12


@dataclass(frozen=True)
class Choice:
    setting: int  # a position in Plan.settings
    k: int  # a position in Plan.ks
    standard_error: float  # of the highest mean score
    margin: float | None  # what the rule gives up for a larger k
    plateau: np.ndarray  # (n_ks,) bool: within one error of the highest, in the same setting


def choose(by_split: np.ndarray, n_training: np.ndarray, score_name: str, rule: str) -> Choice:
    """Choose a candidate from its tallies in each split."""
    scores = score(by_split, score_name)
    means = scores.mean(axis=0)
    setting, top = pick(means)
    n_validation = by_split[:, setting, top][..., ::2].sum(axis=(1, 2))
    if len(scores) > 1:
        # Splits share training rows, so their scores are not independent, and more splits
        # never shrink the error to nothing (Nadeau and Bengio, 2003).
        overlap = n_validation.mean() / n_training.mean()
        error = math.sqrt(scores[:, setting, top].var(ddof=1) * (1 / len(scores) + overlap))
    else:
        error = _sampling_error(by_split[0, setting, top], score_name)
    margin = error if rule == "one_std_err" else None
    _, k = pick(means, margin)
    plateau = means[setting] >= means[setting, top] - error - _NOISE
    return Choice(int(setting), int(k), error, margin, plateau)


def pick(means: np.ndarray, margin: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the setting and k with the highest of `means` (..., n_settings, n_ks).

    Equal means go to the smaller k, and then to the earlier setting. With a margin, the
    largest k of that setting that comes within the margin is taken instead.
    """
    highest = means.max(axis=(-2, -1), keepdims=True)
    by_k = (means >= highest - _NOISE).swapaxes(-2, -1)
    k, setting = np.divmod(by_k.reshape(*means.shape[:-2], -1).argmax(axis=-1), means.shape[-2])
    if margin is not None:
        near = means >= highest - margin - _NOISE
        near = np.take_along_axis(near, setting[..., None, None], axis=-2)[..., 0, :]
        k = means.shape[-1] - 1 - near[..., ::-1].argmax(axis=-1)
    return setting, k


def _sampling_error(tallies: np.ndarray, score_name: str) -> float:
    """Return the binomial error of one split's score, which has no others to vary against."""
    tp, _, fn = tallies.T
    if score_name == "accuracy":
        tp, fn = tp.sum(keepdims=True), fn.sum(keepdims=True)
    # The other scores are means over classes; recall's error stands in for F1's.
    sizes = (tp + fn)[tp + fn > 0]
    recalls = tp[tp + fn > 0] / sizes
    return math.sqrt((recalls * (1 - recalls) / sizes).sum()) / len(sizes)

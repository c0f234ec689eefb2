"""The score to expect on new rows, corrected for having picked the winner.

The winner's own score flatters it, since luck helped it win. So the rows are resampled many
times; each time a winner is picked on the drawn rows and scored on the rows left out
(Tsamardinos, Greasidou and Borboudakis, 2018). This reuses the sweep's predictions.
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.base.scores import Score
from nearkin.selection.choose import pick

_N_DRAWS = 1000
_FEW_BLOCKS = 20
_MOST_CELLS = 4_000_000


class Estimate(NamedTuple):
    value: float
    low: float  # the 95% interval
    high: float


def estimate(
    by_block: np.ndarray, score: Score, margin: float | None, n_units: int, mix: np.ndarray | None
) -> Estimate:
    """Estimate the score from tallies by bootstrap block, which cover `n_units` rows or groups.

    `mix`, for a score that pools the classes, says how much more of each to expect in new rows.
    """
    as_new = by_block
    if mix is not None:
        as_new = np.einsum("...ct,c->...t", by_block, mix)[..., None, :]
        by_block = by_block.sum(axis=-2, keepdims=True)
    n_blocks, shape = len(by_block), by_block.shape[1:]
    flat = by_block.reshape(n_blocks, -1).astype(np.float64)
    rng = np.random.default_rng(0)
    draws = rng.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), _N_DRAWS)
    draws = draws[(draws == 0).any(axis=1)]
    if not len(draws):  # A single row was validated, and that says nothing.
        scores = score.of(by_block[0])
        return Estimate(
            float(scores[pick(score.merit(scores))]), *np.nan_to_num(score.bounds).tolist()
        )

    n_batches = min(len(draws) * flat.shape[1] // _MOST_CELLS + 1, len(draws))
    picks = [
        pick(score.merit(score.of((batch @ flat).reshape(-1, *shape))), margin)
        for batch in np.array_split(draws, n_batches)
    ]
    winners, left_out = np.hstack(picks).T, np.empty((len(draws), *shape[2:]))
    for winner in np.unique(winners, axis=0):
        won = (winners == winner).all(axis=1)
        left_out[won] = np.tensordot((draws[won] == 0) * 1.0, as_new[:, *winner], 1)
    scores = score.of(left_out)
    low, high = map(float, np.quantile(scores, [0.025, 0.975]))
    # A root or a ratio of the few rows in one draw would be biased, so those are pooled first.
    value = (
        math.fsum(scores) / len(scores) if score.is_percent else float(score.of(left_out.sum(0)))
    )
    if n_blocks < _FEW_BLOCKS:
        from scipy.special import stdtrit

        # So few can be drawn in only a few ways, so Student's t bounds the interval too.
        reach = float(stdtrit(n_blocks - 1, 0.975) * scores.std())
        least, most = score.bounds
        low, high = max(min(low, value - reach), least), min(max(high, value + reach), most)
    if score.bounds == (0, math.inf) and low > 0:
        # Resampling can leave out the largest errors, but cannot add the larger ones to come.
        high = max(high, value * min(value / low, 10))
    if score.bounds == (0, 1):
        # Resampling cannot show mistakes that were never made, so a perfect score would look sure.
        least, most = _wilson_interval(value, n_units)
        low, high = min(low, least), max(high, most)
    return Estimate(value, min(low, value), max(high, value))


def expected_mix(by_split: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return each class's expected share of new rows, over its share of the table.

    Stratified splits copy the table's mix of classes to both sides, so they reward a model for
    leaning to a class that is ahead by chance. The part of the imbalance that chance explains
    is therefore taken out (a James-Stein shrinkage). It vanishes as the table grows.
    """
    class_sizes = np.bincount(strata, minlength=by_split.shape[3])
    held_out = by_split[:, 0, 0, :, ::2].sum(axis=-1)
    if len(by_split) == 1 or np.ptp(held_out, axis=0).max() > 1:
        return np.ones(len(class_sizes))
    even = class_sizes.mean()
    by_chance = len(class_sizes) - 1
    shrinkage = by_chance / max(((class_sizes - even) ** 2).sum() / even, by_chance)
    return np.round((1 + shrinkage * (even / class_sizes - 1)) * 2**16) / 2**16


def _wilson_interval(share: float, n: int) -> tuple[float, float]:
    z = 1.96
    center = share + z * z / (2 * n)
    reach = z * math.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2)
    low, high = ((center + sign * reach) / (1 + z * z / n) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)

"""The score to expect on new rows, corrected for having picked the winner.

The winner's own score flatters it, since luck helped it win. So the rows are resampled many
times; each time a winner is picked on the drawn rows and scored on the rows left out
(Tsamardinos, Greasidou and Borboudakis, 2018). This reuses the sweep's predictions.
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.selection.choose import pick
from nearkin.selection.scores import score

_N_DRAWS = 1000
_MOST_CELLS = 4_000_000


class Estimate(NamedTuple):
    value: float
    low: float  # the 95% interval
    high: float


def estimate(
    by_bundle: np.ndarray, score_name: str, margin: float | None, n_rows: int, mix: np.ndarray
) -> Estimate:
    """Estimate the score from tallies by bundle, which cover `n_rows` rows (or groups).

    `mix` says how much more of each class to expect among new rows, which only accuracy heeds.
    """
    as_new = by_bundle
    if score_name == "accuracy":
        as_new = np.einsum("...ct,c->...t", by_bundle, mix)[..., None, :]
        by_bundle = by_bundle.sum(axis=-2, keepdims=True)
    n_bundles, shape = len(by_bundle), by_bundle.shape[1:]
    # These sums are exact in float64, so the order of summing changes nothing.
    flat, flat_as_new = (t.reshape(n_bundles, -1).astype(np.float64) for t in (by_bundle, as_new))
    rng = np.random.default_rng(0)
    draws = rng.multinomial(n_bundles, np.full(n_bundles, 1 / n_bundles), _N_DRAWS)
    draws = draws[(draws == 0).any(axis=1)]
    if not len(draws):  # A single row was validated, and that says nothing.
        return Estimate(float(score(by_bundle[0], score_name).max()), 0.0, 1.0)

    outcomes = []
    for batch in np.array_split(
        draws, min(len(draws) * flat.shape[1] // _MOST_CELLS + 1, len(draws))
    ):
        settings, ks = pick(score((batch @ flat).reshape(-1, *shape), score_name), margin)
        left_out = ((batch == 0) @ flat_as_new).reshape(-1, *shape)
        outcomes.append(score(left_out[np.arange(len(batch)), settings, ks], score_name))
    scores = np.concatenate(outcomes)
    value = math.fsum(scores) / len(scores)
    low, high = np.quantile(scores, [0.025, 0.975])
    # Resampling cannot show mistakes that were never made, so a perfect score would look certain.
    least, most = _wilson_interval(value, n_rows)
    return Estimate(value, min(float(low), least), max(float(high), most))


def expected_mix(by_split: np.ndarray, class_sizes: np.ndarray) -> np.ndarray:
    """Return each class's expected share of new rows, over its share of the table.

    Stratified splits copy the table's mix of classes to both sides, so they reward a model for
    leaning to a class that is ahead by chance. The part of the imbalance that chance explains
    is therefore taken out (a James-Stein shrinkage). It vanishes as the table grows.
    """
    held_out = by_split[:, 0, 0, :, ::2].sum(axis=-1)
    if len(by_split) == 1 or np.ptp(held_out, axis=0).max() > 1:
        return np.ones(len(class_sizes))
    even = class_sizes.mean()
    by_chance = len(class_sizes) - 1
    shrinkage = by_chance / max(((class_sizes - even) ** 2).sum() / even, by_chance)
    return np.round((1 + shrinkage * (even / class_sizes - 1)) * 2**16) / 2**16


def baseline(by_split: np.ndarray, commonest: int, score_name: str) -> float:
    """Return the mean score of always guessing the commonest class."""
    actual = by_split[:, 0, 0, :, ::2].sum(axis=-1)
    tallies = np.zeros((*actual.shape, 3), np.int64)
    tallies[..., 2] = actual
    hits = actual[:, commonest]
    tallies[:, commonest] = np.stack([hits, actual.sum(axis=1) - hits, 0 * hits], axis=-1)
    return math.fsum(score(tallies, score_name)) / len(actual)


def _wilson_interval(share: float, n: int) -> tuple[float, float]:
    z = 1.96
    center = share + z * z / (2 * n)
    reach = z * math.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2)
    low, high = ((center + sign * reach) / (1 + z * z / n) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)

"""Tell whether the rows of a group, or of a stretch of time, are alike beyond chance."""

from collections.abc import Sequence

import numpy as np

from nearkin.base.arrays import centered_ranks

# Many columns are tested in several ways, so only a very small p-value counts.
_SIGNIFICANCE = 3e-7
_ROWS_PER_NUMBER = 10  # With fewer, a line would fit other effects too, by chance.


def follows_time(times: np.ndarray, columns: Sequence[np.ndarray]) -> bool:
    """Tell whether rows near in time are alike in any of `columns`, beyond chance."""
    runs = runs_of_time(times)
    return any(
        part_between(run, np.bincount(run), ranks) > 0
        for ranks in map(centered_ranks, columns)
        for run in runs
    )


def runs_of_time(times: np.ndarray) -> list[np.ndarray]:
    """Return each row's run, for runs of a few lengths.

    Short runs show neighbors that are alike, and long ones a slow drift.
    """
    sizes = np.bincount(times)
    n_earlier = (np.cumsum(sizes) - sizes)[times]
    return [
        np.unique(n_earlier // length, return_inverse=True)[1]
        for length in {4, 16, max(len(times) // 10, 4)}
    ]


def part_between(
    groups: np.ndarray, sizes: np.ndarray, ranks: np.ndarray, significance: float = _SIGNIFICANCE
) -> float:
    """Return the share of the ranks' variance that the groups explain, or 0 if chance could.

    This is an analysis of variance on ranks, so neither outliers nor row order matter.
    """
    n_between, n_within, total = len(sizes) - 1, len(groups) - len(sizes), ranks @ ranks
    if not (n_between and n_within and total):
        return 0
    between = (np.bincount(groups, ranks) ** 2 / sizes).sum()
    within = max((total - between) / n_within, 1e-9 * total)
    from scipy.special import fdtrc  # Only a table with dates or subjects pays for the import.

    if fdtrc(n_between, n_within, between / n_between / within) >= significance:
        return 0
    return float(1 - within * (len(groups) - 1) / total)


def jagged_share(groups: np.ndarray, values: np.ndarray) -> float:
    """Return the share of the variance that ordered groups explain, and no smooth curve could.

    Each group's mean is set against those on either side of it, less what noise would give.
    """
    sizes = np.bincount(groups)
    if len(sizes) < 3 or len(sizes) == len(groups) or not (variance := values.var()):
        return 0
    means = np.bincount(groups, values) / sizes
    noise = ((values - means[groups]) ** 2).sum() / (len(groups) - len(sizes))
    bends = np.diff(means, 2) ** 2
    by_noise = noise * (1 / sizes[:-2] + 4 / sizes[1:-1] + 1 / sizes[2:])
    weights = 1 / (by_noise + variance / 10)
    excess = weights @ (bends - by_noise)
    # Each squared bend varies by root 2 times its mean, and overlaps the next ones.
    if excess < 3 * 2 * np.sqrt(weights**2 @ by_noise**2):
        return 0
    return float(excess / weights.sum() / 6 / variance)


def left_by_a_line(numbers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Return what a least-squares line through complete, varying columns leaves of `outputs`."""
    outputs = outputs - outputs.mean(axis=0)
    if not 0 < numbers.shape[1] < len(numbers) / _ROWS_PER_NUMBER:
        return outputs
    # As shares of the range, squares neither overflow nor vanish.
    scaled = (numbers - numbers.mean(axis=0)) / np.ptp(numbers, axis=0)
    return outputs - scaled @ np.linalg.lstsq(scaled.T @ scaled, scaled.T @ outputs)[0]

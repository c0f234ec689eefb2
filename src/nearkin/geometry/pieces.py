"""Cut each number's range into a few pieces. Learning gives every piece a length of its own."""

from typing import NamedTuple

import numpy as np

from nearkin.geometry.sample import Sample, usual_range
from nearkin.neighbors.compiler import kernel

N_PIECES = 6


class Pieces(NamedTuple):
    """One column of numbers, cut at its quantiles."""

    column: int
    knots: np.ndarray  # (n_pieces + 1,): ascending, with 1 to N_PIECES pieces
    z_scores: np.ndarray  # the knots, standardized
    ends: np.ndarray  # (2,): the least and the greatest value, far outliers too


def cut_into_pieces(sample: Sample, columns: np.ndarray) -> list[Pieces]:
    """Cut each of `columns`, ignoring far outliers. None may be constant."""
    ordered = np.sort(sample.values.T[columns], axis=1)
    lows, highs = (bound[:, None] for bound in usual_range(ordered))
    ends, ordered = ordered[:, [0, -1]], ordered.clip(lows, highs)
    n_knots = np.empty(len(columns), np.int64)
    knots = np.repeat(highs, N_PIECES + 1, axis=1)
    _find_knots(ordered, n_knots, knots)
    # Scaled from 0 to 1, squares neither overflow nor vanish.
    scaled = (ordered - lows) / (highs - lows)
    means, deviations = scaled.mean(axis=1, keepdims=True), scaled.std(axis=1, keepdims=True)
    z_scores = ((knots - lows) / (highs - lows) - means) / deviations
    return [
        Pieces(columns[j], knots[j, :n], z_scores[j, :n], ends[j]) for j, n in enumerate(n_knots)
    ]


@kernel
def _find_knots(ordered: np.ndarray, n_knots: np.ndarray, knots: np.ndarray) -> None:
    """Overwrite `n_knots` (n_columns,) and that many `knots` of each column, but for the last.

    `ordered` (n_columns, n_rows) is sorted, and `knots` starts filled with each maximum. Quantiles
    that fall on one value move on to the next values, so that no piece is empty.
    """
    n_rows = ordered.shape[1]
    for j in range(len(ordered)):
        found = 0
        for row in range(n_rows - 1):
            is_due = found < N_PIECES and (row + 1) * N_PIECES >= n_rows * found
            if is_due and ordered[j, row] < ordered[j, row + 1]:
                knots[j, found] = ordered[j, row]
                found += 1
        n_knots[j] = found + 1

"""Cut each number's range into a few pieces. Learning gives every piece a length of its own."""

from typing import NamedTuple

import numpy as np

from nearkin.geometry.sample import usual_range
from nearkin.neighbors.compiler import kernel

N_PIECES = 6
# A piece starts as long as a blend of its share of the rows, which tames a skewed column, and of
# its width in standard deviations, which keeps the tails. Evenly spread values make them equal.
_BY_RANK, _DEVIATION = 0.3, 12**-0.5


class Pieces(NamedTuple):
    counts: np.ndarray  # (n_numbers,): how many pieces each has
    knots: np.ndarray  # (n_numbers, N_PIECES + 1)
    lengths: np.ndarray  # (n_numbers, N_PIECES): where learning starts; 0 for a piece not used
    deviations: np.ndarray  # (n_numbers, N_PIECES + 1): the knots as z-scores


def cut_into_pieces(columns: np.ndarray) -> Pieces:
    """Cut each row of `columns` (n_numbers, n_rows). None may be constant."""
    ordered = np.sort(columns, axis=1)
    lows, highs = (bound[:, None] for bound in usual_range(ordered))
    ordered = ordered.clip(lows, highs)
    counts = np.empty(len(ordered), np.int64)
    knots, ranks = np.empty((2, len(ordered), N_PIECES + 1))
    _cut(ordered, counts, knots, ranks)
    # As shares of the range, squares neither overflow nor vanish.
    shares, places = ((values - lows) / (highs - lows) for values in (ordered, knots))
    deviations = (places - shares.mean(axis=1, keepdims=True)) / shares.std(axis=1, keepdims=True)
    lengths = np.diff(_BY_RANK * ranks + (1 - _BY_RANK) * _DEVIATION * deviations)
    return Pieces(counts, knots, lengths, deviations)


@kernel
def _cut(ordered: np.ndarray, counts: np.ndarray, knots: np.ndarray, ranks: np.ndarray) -> None:
    """Overwrite `counts`, `knots` and their `ranks` from 0 to 1. The last knot fills any spare.

    A value that m rows share weighs the root of m. Plain quantiles would put every knot of a
    mostly empty column at zero.
    """
    n_rows = ordered.shape[1]
    for j in range(len(ordered)):
        values, total = ordered[j], 0.0
        for is_cutting in range(2):
            start, passed, n_knots = 0, 0.0, 0
            for stop in range(1, n_rows + 1):
                if stop < n_rows and values[stop] == values[start]:
                    continue
                passed += np.sqrt(stop - start)
                is_due = n_knots < N_PIECES and passed * N_PIECES >= total * n_knots
                if is_cutting and (is_due or stop == n_rows):
                    for knot in range(n_knots, N_PIECES + 1):
                        knots[j, knot], ranks[j, knot] = values[start], (start + stop) / 2 / n_rows
                    n_knots += 1
                start = stop
            total, counts[j] = passed, n_knots - 1

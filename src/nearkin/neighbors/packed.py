"""Coordinates as 16-bit whole numbers, whose products take half the work of float32's."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import kernel
from nearkin.neighbors.lanes import WIDTH, aligned

# A packed leaf is scanned about so many columns at a time, which keeps them in the fastest cache.
STRIDE = 128
# The last stride has up to half as many again, and its sum of products stays within 32 bits.
_LARGEST = 3340


class Packed(NamedTuple):
    """Rows in whole steps. Clipping can only bring two closer, and rounding moves them little."""

    pairs: np.ndarray  # (n, n_columns / 2, width) int32: two columns in each
    squares: np.ndarray  # (n, n_strides, width) float32: each stride's sum of squares
    step: float

    @property
    def rounding(self) -> float:
        """How far rounding can move two rows apart: half a step each, in every column."""
        return 1.01 * self.step * math.sqrt(2 * self.pairs.shape[1])


UNPACKED = Packed(np.zeros((0, 0, 0), np.int32), np.zeros((0, 0, 0), np.float32), 0.0)


def pack_tiles(tiles: np.ndarray, weights: np.ndarray) -> Packed:
    """Pack a tree's tiles (n_leaves, n_columns, 64), with a step that suits the bulk of them."""
    sample = abs(tiles[:: len(tiles) // 32 + 1, :, :4] * weights[:, None])
    sample = np.sort(sample[sample > 0], axis=None)
    reach = float(sample[-1 - len(sample) // 200]) if len(sample) else 1.0
    return pack(tiles, weights, min(max(2 * reach / _LARGEST, 1e-12), 1e12))


def pack(values: np.ndarray, weights: np.ndarray, step: float) -> Packed:
    """Pack `values` (n, n_columns, width), each column times its weight."""
    n, n_columns, width = values.shape
    n_pairs, n_strides = (n_columns + 1) // 2, max((n_columns - STRIDE // 2 - 1) // STRIDE + 1, 1)
    [room] = aligned((-(-n * n_pairs * width // WIDTH), WIDTH))
    pairs = room.view(np.int32).ravel()[: n * n_pairs * width].reshape(n, n_pairs, width)
    squares = np.zeros((n, n_strides, width), np.int32)
    _pack(values, (weights / step).astype(np.float32), pairs, squares)
    return Packed(pairs, squares.astype(np.float32), step)


@kernel
def _pack(values: np.ndarray, scales: np.ndarray, pairs: np.ndarray, squares: np.ndarray) -> None:
    """Fill `pairs` and `squares`, which start at 0."""
    limit = np.float32(_LARGEST)
    for row in range(len(values)):
        for j in range(values.shape[1]):
            given, scale, shift = values[row, j], scales[j], np.int32(16 * (j & 1))
            packed, sums = pairs[row, j >> 1], squares[row, min(j // STRIDE, squares.shape[1] - 1)]
            for lane in range(len(given)):
                whole = np.int32(np.rint(min(max(given[lane] * scale, -limit), limit)))
                packed[lane] |= np.int32((whole & 0xFFFF) << shift)
                sums[lane] += np.int32(whole * whole)

"""Piecewise-linear functions of single columns, which is all that learning leaves in a model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import kernel


class Curve(NamedTuple):
    """A curve is level beyond its knots. A category's knots are its codes."""

    column: int
    knots: np.ndarray  # (n_knots,): two or more, ascending
    heights: np.ndarray  # (n_knots, n_outputs)

    def at(self, values: np.ndarray) -> np.ndarray:
        """Return the heights (n_rows, n_outputs) at complete rows."""
        starts, heights = np.array([0, len(self.knots)]), np.ascontiguousarray(self.heights)
        return Curves(np.array([self.column]), starts, self.knots, heights).each(values)[:, 0]


class Curves(NamedTuple):
    columns: np.ndarray  # (n_curves,) int64
    starts: np.ndarray  # (n_curves + 1,) int64: where each curve begins in the arrays below
    knots: np.ndarray
    heights: np.ndarray

    @classmethod
    def of(cls, curves: Sequence[Curve], n_outputs: int = 1) -> Curves:
        return cls(
            np.array([curve.column for curve in curves], np.int64),
            np.cumsum([0, *(len(curve.knots) for curve in curves)]),
            np.concatenate([np.empty(0), *(curve.knots for curve in curves)]),
            np.concatenate([np.empty((0, n_outputs)), *(curve.heights for curve in curves)]),
        )

    def plus(self, curve: Curve) -> Curves:
        return Curves(
            np.append(self.columns, curve.column),
            np.append(self.starts, self.starts[-1] + len(curve.knots)),
            np.append(self.knots, curve.knots),
            np.vstack([self.heights, curve.heights]),
        )

    def each(self, values: np.ndarray) -> np.ndarray:
        """Return every curve's heights (n_rows, n_curves, n_outputs) at complete rows."""
        return self.summed(values, np.arange(len(self.columns)), len(self.columns))

    def summed(self, values: np.ndarray, slots: np.ndarray, n_slots: int) -> np.ndarray:
        """Return heights (n_rows, n_slots, n_outputs), each curve's being added to its slot."""
        heights = np.zeros((len(values), n_slots, self.heights.shape[1]))
        _interpolate(self, np.ascontiguousarray(values), slots, heights)
        return heights

    def are_sound(self, n_columns: int) -> bool:
        """Check all that the kernel relies on, for curves that come from a file."""
        is_inner = np.ones(len(self.knots), np.bool_)
        is_inner[self.starts[:-1]] = False
        return bool(
            self.starts.shape == (len(self.columns) + 1,)
            and (self.starts[0], self.starts[-1]) == (0, len(self.knots))
            and self.knots.shape == self.heights.shape[:-1]
            and (np.diff(self.starts) >= 2).all()
            and ((self.columns >= 0) & (self.columns < n_columns)).all()
            and (np.diff(self.knots) > 0)[is_inner[1:]].all()
            and np.isfinite(self.knots).all()
            and (abs(self.heights) < 1e140).all()
        )


@kernel
def _interpolate(curves: Curves, values: np.ndarray, slots: np.ndarray, out: np.ndarray) -> None:
    """Add each curve's heights at `values` (n_rows, n_columns) to `out`. A knot gives its own."""
    knots, heights, one = curves.knots, curves.heights, np.uint64(1)
    # A few rows at a time stay in the cache, while each curve's search has a steady length.
    for first in range(0, len(values), 64):
        for curve in range(len(slots)):
            column, slot = np.uint64(curves.columns[curve]), np.uint64(slots[curve])
            start, stop = np.uint64(curves.starts[curve]), np.uint64(curves.starts[curve + 1])
            for row in range(np.uint64(first), np.uint64(min(first + 64, len(values)))):
                value, at, n_pieces = values[row, column], start, stop - start - one
                while n_pieces > one:
                    half = n_pieces >> one
                    at += half * np.uint64(knots[at + half] <= value)
                    n_pieces -= half
                part = (value - knots[at]) / (knots[at + one] - knots[at])
                part = min(max(part, 0.0), 1.0)
                for j in range(np.uint64(heights.shape[1])):
                    out[row, slot, j] += (1 - part) * heights[at, j] + part * heights[at + one, j]

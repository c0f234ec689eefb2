"""Learn a distance: the axes that rows are laid out on, and how long each part of each axis is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.geometry.categories import Category
from nearkin.geometry.curves import Curve, Curves
from nearkin.geometry.descent import descend
from nearkin.geometry.gradient import Batches, Rows
from nearkin.geometry.pieces import N_PIECES, Pieces
from nearkin.geometry.sample import N_FOLDS, Sample
from nearkin.neighbors.lanes import WIDTH, aligned

_WINDOW_TILES = 8
# A step's cost grows with the axes, so a wide table takes fewer.
_MOST_STEPS, _FEWEST_STEPS, _STEPS_TIMES_AXES = 160, 80, 6000
# Distances start out varying by about this much, so the softmax is neither flat nor all on one row.
_SHARPNESS = 10
# To speed the search, the lightest axes are dropped, up to this share of the distance in all.
_NEGLIGIBLE = 0.02
# A number's axis goes on for so many ranges past its usual one, so that a far row is seen as far.
_TAIL = 4
_N_COMPARED = 2048


class Axes(NamedTuple):
    """Two rows drawn at random are about 1 apart, by the Manhattan distance."""

    curves: Curves  # each row's coordinate on each axis
    factors: np.ndarray  # (n_axes,)
    is_category: np.ndarray  # (n_axes,): the axes where rows differ by the factor or not at all


def learn_axes(
    sample: Sample, numbers: Sequence[Pieces], categories: Sequence[Category]
) -> tuple[Axes, np.ndarray, np.ndarray]:
    """Return the axes, and each feature's share of the distance as a number and as a category."""
    n_rows = len(sample.values)
    batches = make_batches(sample, numbers, categories)
    start = starting_lengths(batches, numbers, n_rows)
    owners = [category for category in categories for _ in category.encodings] + list(categories)
    for axis, category in enumerate(owners, len(numbers)):
        start[axis] *= category.start
    lengths = descend(batches, start, n_rows)
    mean_differences = _differences(batches, lengths, n_rows).mean(axis=1)
    lengths /= mean_differences.sum()
    shares = mean_differences / mean_differences.sum()

    curves = [_number_curve(pieces, lengths[axis]) for axis, pieces in enumerate(numbers)]
    for category in categories:
        for encoding in category.encodings:
            curves.append(category.curve(encoding[-1, :, None] * lengths[len(curves), 0]))
    for category in categories:
        knots = category.knots
        curves.append(Curve(category.column, knots, np.arange(-1.0, len(knots) - 1)[:, None]))

    order = np.argsort(shares, kind="stable")
    kept = np.sort(order[np.cumsum(shares[order]) >= _NEGLIGIBLE])
    is_category = kept >= batches.n_numbers
    factors = np.where(is_category, lengths[kept, 0], 1)
    axes = Axes(Curves.of([curves[axis] for axis in kept]), factors, is_category)
    as_number, as_category = np.zeros((2, len(sample.is_category)))
    for axis, curve in enumerate(curves):
        by_feature = as_number if axis < len(numbers) else as_category
        by_feature[curve.column] += shares[axis]
    return axes, as_number, as_category


def make_batches(
    sample: Sample, numbers: Sequence[Pieces], categories: Sequence[Category]
) -> Batches:
    """The axes are the numbers, then the categories' target encodings, then the categories."""
    n_rows, n_tiles = len(sample.values), -(-len(sample.values) // WIDTH)
    encoded = [0.5 + encoding[:, c.codes] for c in categories for encoding in c.encodings]
    n_numbers = len(numbers) + len(encoded)
    n_axes = n_numbers + len(categories)
    n_folds = N_FOLDS if encoded else 1

    [positions] = aligned((n_axes + len(encoded) * N_FOLDS, n_tiles * WIDTH))
    counting = [Curve(p.column, p.knots, np.arange(len(p.knots))[:, None]) for p in numbers]
    positions[: len(numbers), :n_rows] = Curves.of(counting).each(sample.values)[..., 0].T
    for axis, category in enumerate(categories, n_numbers):
        positions[axis, :n_rows] = category.codes
    # An encoding without each fold lies after the axes, for that fold's queries to use.
    sources = np.tile(np.arange(n_axes), (n_folds, 1))
    for at, by_fold in enumerate(encoded):
        axis = len(numbers) + at
        sources[:, axis] = n_axes + at * N_FOLDS + np.arange(N_FOLDS)
        positions[sources[:, axis], :n_rows] = by_fold[:-1]
        positions[axis, :n_rows] = by_fold[-1]

    n_pieces = np.ones(n_axes, np.int64)
    n_pieces[: len(numbers)] = [len(pieces.knots) - 1 for pieces in numbers]
    n_steps = min(max(_STEPS_TIMES_AXES // n_axes, _FEWEST_STEPS), _MOST_STEPS)
    queries, folds = _queries(sample.folds % n_folds, n_steps)
    firsts = np.random.default_rng(0).integers(0, n_tiles, (n_steps, 1))
    windows = (firsts + np.arange(min(n_tiles, _WINDOW_TILES))) % n_tiles
    rows = _rows(sample, n_tiles)
    return Batches(
        positions, sources, n_pieces, n_numbers, rows, sample.is_classes, queries, folds, windows
    )


def starting_lengths(batches: Batches, numbers: Sequence[Pieces], n_rows: int) -> np.ndarray:
    """Return lengths (n_axes, N_PIECES) under which axes count alike and numbers are linear."""
    lengths = np.zeros((len(batches.n_pieces), N_PIECES))
    lengths[len(numbers) :, 0] = 1
    for axis, pieces in enumerate(numbers):
        lengths[axis, : len(pieces.knots) - 1] = np.diff(pieces.z_scores)
    mean_squares = np.square(_differences(batches, lengths, n_rows)).mean(axis=1, keepdims=True)
    return lengths * _SHARPNESS / np.sqrt(len(lengths) * mean_squares)


def _rows(sample: Sample, n_tiles: int) -> Rows:
    n_rows = len(sample.values)
    rows = Rows(*aligned((len(Rows._fields), n_tiles * WIDTH))[0])
    rows.labels[:n_rows] = sample.labels
    rows.groups[:n_rows], rows.groups[n_rows:] = sample.groups, np.nan
    if sample.periods is None:
        rows.first_excluded[:] = rows.last_excluded[:] = -1
    else:
        rows.periods[:n_rows] = rows.first_excluded[:n_rows] = sample.periods
        # The first period has nothing earlier to learn from, so it uses the later ones.
        rows.last_excluded[:n_rows] = np.where(sample.periods > 0, sample.periods.max(), 0)
    return rows


def _queries(folds: np.ndarray, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each step's queries and their fold. The folds take turns."""
    present = np.unique(folds)
    queries = np.full((n_steps, WIDTH), -1)
    for turn, fold in enumerate(present):
        rows, turns = np.flatnonzero(folds == fold), queries[turn :: len(present)]
        size = min(len(rows), WIDTH)
        turns[:, :size] = np.resize(rows, (len(turns), size))
    return queries, np.resize(present, n_steps)


def _differences(batches: Batches, lengths: np.ndarray, n_rows: int) -> np.ndarray:
    """Return how far apart (n_axes, n_pairs) random pairs of rows lie on each axis."""
    n_numbers, lengths = batches.n_numbers, lengths.astype(np.float32)
    positions = batches.positions[: len(lengths), : min(n_rows, _N_COMPARED)]
    places, codes = positions[:n_numbers], positions[n_numbers:]
    coordinates = sum(
        (places - piece).clip(0, 1) * lengths[:n_numbers, [piece]] for piece in range(N_PIECES)
    )
    by_number = abs(coordinates - np.roll(coordinates, 1, axis=1))
    by_category = np.where(codes == np.roll(codes, 1, axis=1), 0, lengths[n_numbers:, :1])
    # One more pair spans the whole axis, so that a rare value which no pair holds still counts.
    pairs = [np.vstack([by_number, by_category]), lengths.sum(axis=1, keepdims=True)]
    return np.hstack(pairs, dtype=np.float64)


def _number_curve(pieces: Pieces, lengths: np.ndarray) -> Curve:
    knots = pieces.knots
    heights = np.append(0, lengths[: len(knots) - 1].cumsum())
    run, rise = _TAIL * (knots[-1] - knots[0]), _TAIL * heights[-1]
    knots = np.concatenate([[knots[0] - run], knots, [knots[-1] + run]])
    heights = np.concatenate([[-rise], heights, [heights[-1] + rise]])
    return Curve(pieces.column, knots, heights[:, None])

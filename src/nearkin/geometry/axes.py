"""Learn a distance: the axes that rows are laid out on, and how long each part of each axis is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.data.feature import UNSEEN
from nearkin.geometry.categories import Category
from nearkin.geometry.curves import Curve, Curves
from nearkin.geometry.descent import descend
from nearkin.geometry.gradient import FIRST_BARRED, GROUP, LABEL, LAST_BARRED, RUN, Lesson
from nearkin.geometry.pieces import N_PIECES, Pieces
from nearkin.geometry.sample import N_FOLDS, Sample
from nearkin.neighbors.lanes import WIDTH, aligned

_WINDOW_TILES = 8
_MOST_STEPS, _FEWEST_STEPS = 160, 80
_STEPS_TIMES_AXES = 6000
# Distances start out varying by about this much, so the softmax is neither flat nor all on one row.
_SHARPNESS = 8
# The lightest axes are dropped, while together they make up less than this share of the distance.
_NEGLIGIBLE = 0.02
# Past the usual range, a number's axis goes on: at so many ranges out, by so many of its lengths.
_TAIL_PLACES, _TAIL_HEIGHTS = np.array([1.0, 30.0]), np.array([0.7, 3.4])
_N_COMPARED = 2048


class Axes(NamedTuple):
    """Two rows drawn at random are about 1 apart, by the Manhattan distance."""

    curves: Curves  # each row's coordinate on each axis
    factors: np.ndarray  # (n_axes,)
    is_category: np.ndarray  # (n_axes,): the axes where rows differ by the factor or not at all


def learn_axes(
    sample: Sample, numbers: np.ndarray, pieces: Pieces, categories: Sequence[Category]
) -> tuple[Axes, np.ndarray]:
    """Return the axes, and each feature's share of the distance. `numbers` are columns."""
    lesson, start = lesson_from(sample, numbers, pieces, categories)
    lengths = descend(lesson, start, len(sample.values))
    weights = _differences(lesson, lengths, len(sample.values))[0]
    lengths, shares = lengths / weights.sum(), weights / weights.sum()

    means = [(c, c.means[-1][:, [j]]) for c in categories for j in range(c.means.shape[2])]
    columns = [*numbers, *(c.column for c, _ in means), *(c.column for c in categories)]
    order = np.argsort(shares, kind="stable")
    kept = np.sort(order[np.cumsum(shares[order]) >= _NEGLIGIBLE])
    curves = []
    for axis in kept:
        if axis < len(numbers):
            n_pieces = pieces.counts[axis]
            knots, steps = pieces.knots[axis, : n_pieces + 1], lengths[axis, :n_pieces]
            curves.append(_number_curve(columns[axis], knots, steps))
        elif axis < lesson.n_numbers:
            category, heights = means[axis - len(numbers)]
            curves.append(category.curve(heights * lengths[axis, 0] / _range(category)))
        else:
            codes = np.arange(UNSEEN, categories[axis - lesson.n_numbers].present[-1] + 2.0)
            curves.append(Curve(columns[axis], codes, codes[:, None]))
    is_category = kept >= lesson.n_numbers
    axes = Axes(Curves.of(curves), np.where(is_category, lengths[kept, 0], 1), is_category)
    return axes, np.bincount(columns, shares, len(sample.is_category))


def lesson_from(
    sample: Sample, numbers: np.ndarray, pieces: Pieces, categories: Sequence[Category]
) -> tuple[Lesson, np.ndarray]:
    """Return the lesson, and the lengths to start from, under which all axes count alike.

    The axes are the numbers, then the categories' target means, and then the categories.
    """
    n_rows, n_tiles = len(sample.values), -(-len(sample.values) // WIDTH)
    n_means = sum(category.means.shape[2] for category in categories)
    n_numbers, n_folds = len(numbers) + n_means, N_FOLDS if n_means else 1
    n_axes = n_numbers + len(categories)
    size = n_tiles * WIDTH
    positions, facts = aligned((n_axes + n_means * N_FOLDS, size), (5, size))
    counting = [
        Curve(column, knots[: n + 1], np.arange(n + 1.0)[:, None])
        for column, knots, n in zip(numbers, pieces.knots, pieces.counts, strict=True)
    ]
    positions[: len(numbers), :n_rows] = Curves.of(counting).each(sample.values)[..., 0].T
    sources, axis = np.tile(np.arange(n_axes), (n_folds, 1)), len(numbers)
    for number, category in enumerate(categories):
        positions[n_numbers + number, :n_rows] = category.codes
        for means in np.moveaxis(category.means, 2, 0):
            sources[:, axis] = n_axes + (axis - len(numbers)) * N_FOLDS + np.arange(N_FOLDS)
            places = 0.5 + means / _range(category)
            positions[[*sources[:, axis], axis], :n_rows] = places[:, category.codes]
            axis += 1

    facts[GROUP], facts[LAST_BARRED], facts[FIRST_BARRED] = np.nan, -1, -1
    facts[LABEL, :n_rows], facts[GROUP, :n_rows] = sample.labels, sample.groups
    if sample.runs is not None:
        facts[RUN, :n_rows] = facts[FIRST_BARRED, :n_rows] = sample.runs
        # The first run has nothing earlier to learn from.
        facts[LAST_BARRED, :n_rows] = np.where(sample.runs > 0, sample.runs.max(), 0)

    n_pieces = np.append(pieces.counts, np.ones(n_axes - len(numbers), np.int64))
    steps = _steps(sample.folds % n_folds, n_axes, n_tiles)
    is_classes = sample.classes is not None
    lesson = Lesson(positions, sources, n_pieces, n_numbers, facts, is_classes, *steps)
    start = np.zeros((n_axes, N_PIECES))
    start[: len(numbers)], start[len(numbers) :, 0] = pieces.lengths, 1
    # By its mean difference alone, a rare value would start out a long way from all others.
    mean, root_mean_square = _differences(lesson, start, n_rows)
    return lesson, start * (_SHARPNESS / np.sqrt(n_axes * mean * root_mean_square * 0.8))[:, None]


def _steps(folds: np.ndarray, n_axes: int, n_tiles: int) -> tuple[np.ndarray, ...]:
    """Return each step's queries, their fold, and the tiles of its window."""
    n_steps = min(max(_STEPS_TIMES_AXES // n_axes, _FEWEST_STEPS), _MOST_STEPS)
    present = np.unique(folds)
    queries = np.full((n_steps, WIDTH), -1)
    for turn, fold in enumerate(present):
        rows, turns = np.flatnonzero(folds == fold), queries[turn :: len(present)]
        size = min(len(rows), WIDTH)
        turns[:, :size] = np.resize(rows, (len(turns), size))
    firsts = np.random.default_rng(0).integers(0, n_tiles, (n_steps, 1))
    windows = (firsts + np.arange(min(n_tiles, _WINDOW_TILES))) % n_tiles
    return queries, np.resize(present, n_steps), windows


def _differences(lesson: Lesson, lengths: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the root mean square of two rows' difference on each axis."""
    positions = lesson.positions[: len(lengths), : min(n_rows, _N_COMPARED)]
    places = positions[: lesson.n_numbers]
    coordinates = positions.copy()
    coordinates[: lesson.n_numbers] = sum(
        (places - piece).clip(0, 1) * lengths[: lesson.n_numbers, [piece]].astype(np.float32)
        for piece in range(N_PIECES)
    )
    apart = abs(coordinates - np.roll(coordinates, 1, axis=1))
    apart[lesson.n_numbers :] = np.minimum(apart[lesson.n_numbers :], 1)
    apart[lesson.n_numbers :] *= lengths[lesson.n_numbers :, :1]
    # One more pair spans the whole axis, so that a rare value which no pair holds still counts.
    whole, n_pairs = lengths.sum(axis=1), apart.shape[1] + 1
    means = (apart.sum(axis=1) + whole) / n_pairs
    return means, np.sqrt((np.einsum("ij,ij->i", apart, apart) + whole**2) / n_pairs)


def _range(category: Category) -> float:
    """Return the width of an interval round 0 that holds all of a category's means."""
    return 2 * float(abs(category.means).max())


def _number_curve(column: int, knots: np.ndarray, lengths: np.ndarray) -> Curve:
    heights = np.append(0, np.cumsum(lengths))
    beyond, above = (knots[-1] - knots[0]) * _TAIL_PLACES, heights[-1] * _TAIL_HEIGHTS
    knots = np.concatenate([knots[0] - beyond[::-1], knots, knots[-1] + beyond])
    heights = np.concatenate([-above[::-1], heights, heights[-1] + above])
    return Curve(column, knots, heights[:, None])

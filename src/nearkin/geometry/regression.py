"""Fit a trend, by ridge or logistic regression on a few basis functions of each column."""

from collections.abc import Sequence

import numpy as np

from nearkin.geometry.categories import Category
from nearkin.geometry.curves import Curve, Curves
from nearkin.geometry.logistic import logistic
from nearkin.geometry.pieces import Pieces
from nearkin.geometry.ridge import best_penalty, folds_error, products_by_fold, ridge
from nearkin.geometry.sample import Sample
from nearkin.geometry.trend import Trend
from nearkin.splits.related import part_between

_N_RAMPS, _N_TAIL_KNOTS = 3, 5
# Each category gets the first number of indicators, and those with more values share the second.
_FEWEST_INDICATORS, _SPARE_INDICATORS = 12, 128
# An input is stretched, and so penalized less, by this power of its column's share of the distance.
_SHARE_POWER = 0.4
# These bound the time on wide and large tables. The columns with the largest shares get their
# whole basis, and the next ones only its first function.
_MOST_FULL_COLUMNS, _ROWS_PER_FULL_COLUMN, _MOST_COLUMNS = 64, 8, 320
_MOST_SCORED_CLASSES = 8
_FEWEST_ROWS, _MOST_WORK = 3000, 20_000_000  # rows times inputs times outputs


def fit_trend(
    sample: Sample,
    numbers: Sequence[Pieces],
    categories: Sequence[Category],
    shares: np.ndarray,
    n_outputs: int,
    is_log: bool,
    with_tails: bool,
) -> tuple[Trend, Sample]:
    """Return the trend, and the sample with the labels that it fits.

    `shares` is each feature's share of the learned distance.
    """
    ranked = sample.columns[np.argsort(-shares[sample.columns], kind="stable")]
    used = set(ranked[:_MOST_COLUMNS])
    numbers = [pieces for pieces in numbers if pieces.column in used]
    bases = [_number_basis(pieces, is_log) for pieces in numbers]
    if with_tails:
        bases = [
            _with_tails(basis, pieces, is_log) for basis, pieces in zip(bases, numbers, strict=True)
        ]
    n_large = sum(len(category.present) > _FEWEST_INDICATORS for category in categories)
    n_indicators = _FEWEST_INDICATORS + _SPARE_INDICATORS // (max(n_large, 2) * n_outputs**2)
    categories = [category for category in categories if category.column in used]
    bases += [_category_basis(category, n_indicators) for category in categories]
    n_full = min(_MOST_FULL_COLUMNS, len(sample.values) // _ROWS_PER_FULL_COLUMN)
    full = set(ranked[:n_full])
    stretches = (shares / shares[sample.columns].mean()) ** _SHARE_POWER
    for at, (column, knots, heights) in enumerate(bases):
        kept = heights if column in full else heights[:, :1]
        bases[at] = Curve(column, knots, kept * stretches[column])

    widths = [basis.heights.shape[1] for basis in bases]
    rows = slice(max(_MOST_WORK // (sum(widths) * n_outputs), _FEWEST_ROWS))
    values = np.ascontiguousarray(sample.values[rows])
    inputs = np.hstack([basis.at(values) for basis in bases])
    centers = inputs.mean(axis=0)
    inputs -= centers

    outputs = sample.outputs(_MOST_SCORED_CLASSES)[rows]
    grams = products_by_fold(inputs, inputs, sample.folds[rows])
    products = products_by_fold(inputs, outputs - outputs.mean(axis=0), sample.folds[rows])
    penalty = best_penalty(grams, products)
    if sample.has_far_labels:
        # They are left unclipped if the columns explain them, as they do no stray label.
        far = sample.unclipped[rows, None]
        of_far = products_by_fold(inputs, far - far.mean(), sample.folds[rows])
        own_penalty = best_penalty(grams, of_far)
        if_clipped = folds_error(grams, products, of_far, penalty)
        if folds_error(grams, of_far, of_far, own_penalty) < if_clipped:
            sample, penalty = sample.with_far_labels(), own_penalty
    labels = sample.labels[rows]
    if sample.is_classes:
        # Ridge's penalty is quick to choose, and this one follows its square root.
        slopes, intercepts = logistic(inputs, labels, (penalty / 1.5) ** 0.5, n_outputs)
    else:
        slopes = sample.unit * ridge(grams.sum(axis=0), inputs.T @ labels[:, None], penalty)
        intercepts = np.array([sample.center + sample.unit * labels.mean()])

    effects = [
        basis._replace(heights=basis.heights @ own_slopes)
        for basis, own_slopes in zip(bases, np.split(slopes, np.cumsum(widths)[:-1]), strict=True)
    ]
    intercepts = intercepts - centers @ slopes
    trend = Trend(Curves.of(effects, n_outputs), intercepts, sample.is_classes, strength=1.0)
    for category in categories:
        if not sample.is_classes and len(category.present) > n_indicators:
            trend = _with_rarer_values(trend, sample, category, n_indicators)
    return trend, sample


def _with_rarer_values(
    trend: Trend, sample: Sample, category: Category, n_indicators: int
) -> Trend:
    """Give each value that has no indicator its rows' mean residual, shrunk by empirical Bayes.

    Otherwise a neighbor that has an effect would be adjusted to a like row that has none.
    """
    is_rarer = ~np.isin(category.codes, category.commonest(n_indicators))
    rarer, groups, sizes = np.unique(
        category.codes[is_rarer], return_inverse=True, return_counts=True
    )
    targets = sample.center + sample.unit * sample.labels[is_rarer]
    residuals = targets - trend.of(sample.values[is_rarer])[:, 0]
    if not (share := part_between(groups, sizes, residuals - residuals.mean(), 0.01)):
        return trend
    heights = np.zeros((len(category.present), 1))
    heights[rarer, 0] = np.bincount(groups, residuals) / (sizes + (1 - share) / share)
    return trend._replace(effects=trend.effects.plus(category.curve(heights)))


def _number_basis(pieces: Pieces, is_log: bool) -> Curve:
    """Return a straight line, and ramps that each rise from 0 to 1 over a part of the range.

    For a log target, a positive column's are straight in its log too. Otherwise a price would
    grow exponentially with an area, and overshoot wildly for the largest.
    """
    knots, line = pieces.knots, pieces.z_scores
    n_ramps = min(len(knots) - 1, _N_RAMPS)
    places = np.linspace(0, n_ramps, len(knots))
    if is_log and knots[0] > 0 and knots[-1] > 2 * knots[0]:
        logs = np.log(knots)
        line = (logs - logs.mean()) / logs.std() * line.std()
        # A curve is straight between its knots, so the wide last piece gets two more.
        finer = np.append(logs[:-2], np.linspace(logs[-2], logs[-1], 4))
        line, places = np.interp(finer, logs, line), np.interp(finer, logs, places)
        knots = np.concatenate([knots[:-1], np.exp(finer[-3:-1]), knots[-1:]])
    ramps = (places[:, None] - np.arange(n_ramps)).clip(0, 1)
    return Curve(pieces.column, knots, np.column_stack([line, ramps]))


def _with_tails(basis: Curve, pieces: Pieces, is_log: bool) -> Curve:
    """Add a ramp over any far values, with a slope of its own, which a stray one alone can bend."""
    column, knots, heights = basis
    least, most = pieces.ends
    if most > knots[-1]:
        space = np.geomspace if is_log and knots[-1] > 0 else np.linspace
        further = np.unique(space(knots[-1], most, _N_TAIL_KNOTS))
        further = further[further > knots[-1]]
        ramp = np.append(np.zeros(len(knots)), np.arange(1, len(further) + 1) / len(further))
        heights = np.column_stack([np.pad(heights, ((0, len(further)), (0, 0)), "edge"), ramp])
        knots = np.append(knots, further)
    if least < knots[0]:
        ramp = np.append(1, np.zeros(len(knots)))
        heights = np.column_stack([np.pad(heights, ((1, 0), (0, 0)), "edge"), ramp])
        knots = np.append(least, knots)
    return Curve(column, knots, heights)


def _category_basis(category: Category, n_indicators: int) -> Curve:
    commonest = category.commonest(n_indicators)
    return category.curve(np.arange(len(category.present))[:, None] == commonest)

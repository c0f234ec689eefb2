"""Fit a trend, by ridge or logistic regression on a few inputs for each column."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression, ridge_regression

from nearkin.geometry.categories import Category
from nearkin.geometry.curves import Curve, Curves
from nearkin.geometry.pieces import N_PIECES, Pieces
from nearkin.geometry.sample import N_FOLDS, Sample
from nearkin.geometry.trend import Trend

# A number gives a straight line and so many ramps. A category's commonest values each give an
# input, and its target means stand in for the others.
_N_RAMPS, _N_NAMED = 3, 12
_LINE = 0.7  # the line's size in standard deviations, beside ramps that rise by 1
# An input is stretched, and so penalized less, by this power of its column's share of the distance.
_BY_SHARE = 0.4
# The columns that count most get all their inputs, and the next ones only their first.
_MOST_IN_FULL, _ROWS_A_FULL_COLUMN, _MOST_COLUMNS = 64, 8, 320
_FEWEST_ROWS, _MOST_WORK = 3000, 20_000_000  # rows times inputs times outputs
_PENALTIES = np.logspace(-2, 4, 13)
_MOST_JUDGED_CLASSES = 8
# A chance cannot pass 0 or 1, so the whole adjustment would overshoot.
_CLASS_STRENGTH = 0.8
_ABSENT = -1000.0  # the log odds of a class that no training row has


def fit_trend(
    sample: Sample,
    numbers: np.ndarray,
    pieces: Pieces,
    categories: Sequence[Category],
    shares: np.ndarray,
    n_outputs: int,
) -> Trend:
    """`shares` is each feature's share of the learned distance."""
    ranks = np.full(len(shares), len(shares))
    ranks[sample.columns] = np.argsort(np.argsort(-shares[sample.columns], kind="stable"))
    is_full = ranks < min(_MOST_IN_FULL, len(sample.values) / _ROWS_A_FULL_COLUMN)
    is_used = ranks < _MOST_COLUMNS
    stretches = (shares / shares[sample.columns].mean()) ** _BY_SHARE
    bases = [b for b in _number_bases(numbers, pieces, is_full, stretches) if is_used[b.column]]
    by_category = [_category_bases(c, is_full, stretches) for c in categories if is_used[c.column]]
    n_inputs = sum(int(basis.heights.any(axis=0).sum()) for basis in bases)
    n_inputs += sum(tables.shape[2] for _, tables in by_category)
    rows = slice(max(_MOST_WORK // (n_inputs * n_outputs), _FEWEST_ROWS))
    values, folds, labels = sample.values[rows], sample.folds[rows], sample.labels[rows]
    blocks = [Curves.of(bases, _N_RAMPS + 1).each(values).reshape(len(values), -1)]
    for category, tables in by_category:
        blocks.append(tables[folds, category.codes[rows]])
        bases.append(category.curve(tables[-1]))

    widths = [basis.heights.shape[1] for basis in bases]
    used = np.flatnonzero(np.hstack([basis.heights.any(axis=0) for basis in bases]))
    inputs = np.hstack(blocks).take(used, axis=1)
    centers = np.einsum("ij->j", inputs) / len(inputs)
    inputs -= centers
    slopes = np.zeros((sum(widths), n_outputs))
    if sample.classes is None:
        owners = np.repeat(np.arange(len(bases)), widths)[used]
        slopes[used, 0] = sample.unit * _ridge(inputs, labels - labels.mean(), folds, owners)
        intercepts = np.array([sample.center + sample.unit * labels.mean()])
    else:
        slopes[used], intercepts = _logistic(inputs, sample.classes[labels], folds, n_outputs)
    effects = [
        basis._replace(heights=basis.heights @ own)
        for basis, own in zip(bases, np.split(slopes, np.cumsum(widths)[:-1]), strict=True)
    ]
    is_logistic = sample.classes is not None
    strength = _CLASS_STRENGTH if is_logistic else 1.0
    intercepts = intercepts - centers @ slopes[used]
    return Trend(Curves.of(effects, n_outputs), intercepts, is_logistic, strength)


def _number_bases(
    numbers: np.ndarray, pieces: Pieces, is_full: np.ndarray, stretches: np.ndarray
) -> list[Curve]:
    """Return each number's inputs, as the outputs of one curve. Some may be 0 throughout."""
    counts = pieces.counts[:, None, None]
    steps = np.arange(N_PIECES + 1)[:, None] * np.minimum(counts, _N_RAMPS) / counts
    is_wanted = (np.arange(_N_RAMPS) < counts) & is_full[numbers, None, None]
    ramps = (steps - np.arange(_N_RAMPS)).clip(0, 1) * is_wanted
    # A column of two values needs no line beside its ramp.
    line = _LINE * pieces.deviations[..., None] * ((counts > 1) | ~is_wanted[..., :1])
    heights = np.concatenate([line, ramps], axis=2) * stretches[numbers, None, None]
    return [
        Curve(column, knots[: n + 1], own[: n + 1])
        for column, knots, own, n in zip(numbers, pieces.knots, heights, pieces.counts, strict=True)
    ]


def _category_bases(
    category: Category, is_full: np.ndarray, stretches: np.ndarray
) -> tuple[Category, np.ndarray]:
    """Return each value's inputs (N_FOLDS + 1, n_values, n_inputs), for each fold and then all."""
    sizes, means = np.bincount(category.codes), category.means
    n_named = _N_NAMED if len(sizes) > 2 and is_full[category.column] else 1
    named = np.arange(len(sizes))[:, None] == np.argsort(-sizes, kind="stable")[:n_named]
    tables = np.tile(named * 1.0, (N_FOLDS + 1, 1, 1))
    if len(sizes) > n_named:
        tables = np.dstack([tables, means / means[-1, category.codes].std(axis=0)])
    return category, tables * stretches[category.column]


def _ridge(
    inputs: np.ndarray, labels: np.ndarray, folds: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """Fit twice. The second time, a column that had a larger effect is penalized less."""
    penalty = _best_penalty(inputs, labels[:, None], folds)
    slopes = ridge_regression(inputs, labels, penalty, solver="cholesky", check_input=False)
    by_owner = owners[:, None] == np.arange(owners[-1] + 1)
    effects = inputs @ (slopes[:, None] * by_owner)
    sizes = np.sqrt(np.einsum("ij,ij->j", effects, effects))
    stretches = np.sqrt(sizes / (sizes.mean() or 1))[owners]
    inputs *= stretches
    return stretches * ridge_regression(
        inputs, labels, penalty, solver="cholesky", check_input=False
    )


def _logistic(
    inputs: np.ndarray, labels: np.ndarray, folds: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes (n_inputs, n_classes) and the intercepts."""
    sizes = np.bincount(labels, minlength=n_classes)
    slopes, intercepts = np.zeros((inputs.shape[1], n_classes)), np.where(sizes, 0, _ABSENT)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return slopes, intercepts
    # Ridge's penalty is quick to choose, and this one follows it halfway.
    judged = np.argsort(-sizes, kind="stable")[: min(len(present) - 1, _MOST_JUDGED_CLASSES)]
    outputs = (labels[:, None] == judged) - sizes[judged] / len(labels)
    penalty = _best_penalty(inputs, outputs, folds)
    is_small = inputs.shape[1] * len(present) < 400
    solver = "newton-cholesky" if is_small else "lbfgs"
    model = LogisticRegression(C=(1.5 / penalty) ** 0.5, solver=solver, tol=1e-3, max_iter=50)
    model.fit(inputs, labels)
    with_odds = present[-len(model.coef_) :]
    slopes[:, with_odds], intercepts[with_odds] = model.coef_.T, model.intercept_
    return slopes, intercepts


def _best_penalty(inputs: np.ndarray, outputs: np.ndarray, folds: np.ndarray) -> float:
    """Return the ridge penalty that best predicts each fold from the others."""
    parts = [(inputs[folds == fold], outputs[folds == fold]) for fold in range(N_FOLDS)]
    grams, products = np.array([x.T @ x for x, _ in parts]), np.array([x.T @ y for x, y in parts])
    others, their_products = grams.sum(axis=0) - grams, products.sum(axis=0) - products

    @cache
    def error(at: int) -> float:
        if not 0 <= at < len(_PENALTIES):
            return np.inf
        slopes = np.linalg.solve(others + _PENALTIES[at] * np.eye(inputs.shape[1]), their_products)
        return float((slopes * (grams @ slopes - 2 * products)).sum())

    # The error has one valley, so walking down to it spares most of the solving.
    at = len(_PENALTIES) // 2
    for step in (1, -1):
        while error(at + step) < error(at):
            at += step
    return float(_PENALTIES[at])

"""Add trees to an additive trend, by gradient boosting (Friedman, 2001)."""

import math
from collections.abc import Iterator

import numpy as np

from nearkin.geometry.bins import CUT, Bins
from nearkin.geometry.grower import grow_tree
from nearkin.geometry.newton import Newton
from nearkin.geometry.sample import Sample
from nearkin.geometry.trees import Nodes, Trees
from nearkin.geometry.trend import Trend
from nearkin.neighbors.threads import Threads

# The trees start from this share of the additive trend. From all of it, they would have to undo
# its overfitting, and from none they would build its smooth slopes out of steps.
_START_OF_LOG_ODDS, _START_OF_NUMBERS = 0.5, 0.8
_MOST_TREES, _PATIENCE = 400, 20
_HELD_OUT_SHARE = 0.15
_INPUT_SHARE, _FEWEST_INPUTS = 0.6, 4  # of each tree
# Coarse bins, whose edges move from tree to tree, make the sum smoother. A tree that has the fine
# bins now and then finds the sharp thresholds.
_COARSE_BINS, _FINE_EVERY = 16, 2


def boosted(trend: Trend, sample: Sample, bins: Bins, threads: Threads) -> Trend:
    """Return a weakened trend, with trees that fit what it leaves of the sample's labels."""
    share = _START_OF_LOG_ODDS if sample.is_classes else _START_OF_NUMBERS
    center = trend.sums(sample.values).mean(axis=0)
    start = trend._replace(
        effects=trend.effects._replace(heights=share * trend.effects.heights),
        intercepts=center + share * (trend.intercepts - center),
    )
    scores = (start.sums(sample.values) - sample.center) / sample.unit
    grown = _grow_while_it_helps(scores, sample, bins.of_sample, threads)
    if not grown:
        return trend

    # The rows that were held out have their say in the leaves.
    fit, leaves = Newton(scores, sample.labels, sample.is_classes), []
    for nodes in grown:
        threads.stop_if_cancelled()
        leaves.append(fit.step(nodes.leaves_of(bins.of_sample), len(scores)))
    nodes = Nodes(*map(np.vstack, zip(*grown, strict=True)))
    return start._replace(trees=Trees(bins.inputs, nodes, sample.unit * np.array(leaves)))


def _grow_while_it_helps(
    scores: np.ndarray, sample: Sample, bins: np.ndarray, threads: Threads
) -> list[Nodes]:
    """Return the trees up to the one after which some held-out rows were predicted best."""
    is_held_out = _held_out(sample)
    order, n_fitted = np.argsort(is_held_out, kind="stable"), int((~is_held_out).sum())
    if n_fitted in (0, len(order)):
        return []
    fit = Newton(scores[order], sample.labels[order], sample.is_classes)
    grown: list[Nodes] = []
    errors = [fit.misfits(slice(n_fitted, None)).sum()]
    for nodes in _trees(fit, bins.take(order, axis=1), n_fitted):
        threads.stop_if_cancelled()
        grown.append(nodes)
        errors.append(fit.misfits(slice(n_fitted, None)).sum())
        if len(grown) - np.argmin(errors) >= _PATIENCE:
            break
    return grown[: np.argmin(errors)]


def _held_out(sample: Sample) -> np.ndarray:
    """Mark the latest rows, or else some whole groups."""
    if sample.periods is not None and sample.periods.any():
        return sample.periods > (1 - _HELD_OUT_SHARE) * sample.periods.max()
    return sample.groups % round(1 / _HELD_OUT_SHARE) == 1


def _trees(fit: Newton, bins: np.ndarray, n_fitted: int) -> Iterator[Nodes]:
    """Yield one tree after another, each grown on the first rows, and then added to the fit."""
    rng = np.random.default_rng(0)
    n_inputs = max(round(_INPUT_SHARE * len(bins)), min(_FEWEST_INPUTS, len(bins)))
    halvings = np.array([math.ceil(math.log2(top // _COARSE_BINS + 1)) for top in bins.max(axis=1)])
    for number in range(_MOST_TREES):
        inputs = np.sort(rng.choice(len(bins), n_inputs, replace=False))
        shifts = halvings[inputs, None].astype(np.uint8)
        if number % _FINE_EVERY == 0:
            shifts[:] = 0
        offsets = rng.integers(0, 1 << shifts, dtype=np.uint8)
        coarse = (bins[inputs, :n_fitted] + offsets) >> shifts
        # One output shapes the tree, and the worse it is fitted the more often. All get leaves.
        misfits = fit.misfits(slice(n_fitted)) + 1e-300
        output = rng.choice(len(misfits), p=misfits / misfits.sum())
        own, last_bins, left_leaves = grow_tree(
            coarse, fit.gradients[output, :n_fitted], fit.hessians[output, :n_fitted]
        )
        thresholds = (last_bins + 1) * (1 << shifts[own, 0]) - offsets[own, 0] - 1 + CUT
        nodes = Nodes(inputs[own], thresholds, left_leaves)
        fit.step(nodes.leaves_of(bins), n_fitted)
        yield nodes

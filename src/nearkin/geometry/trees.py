"""Regression trees, as arrays. Their sum gives a trend its interactions and its sharp steps."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from nearkin.geometry.curves import Curves
from nearkin.neighbors.compiler import helper, kernel

_MOST_LEAVES = 64  # the bits of a mask
_BLOCK = 256  # rows, whose inputs stay in the cache while every tree reads them
_WALKS_AT_ONCE = 32  # Thousands of neighbors may tie.


class Nodes(NamedTuple):
    """The tests of some trees, each (n_trees, n_leaves - 1). Leaves count from left to right.

    A row whose input exceeds a node's threshold cannot reach the leaves on that node's left. It
    ends in the first leaf that no node rules out. This takes no branch, so many rows are tested
    at once (QuickScorer: Lucchese and others, 2015).
    """

    inputs: np.ndarray  # int64
    thresholds: np.ndarray
    left_leaves: np.ndarray  # uint64: a bit for each. A small tree's spare nodes have none

    def leaves_of(self, inputs: np.ndarray) -> np.ndarray:
        """Return each row's leaf of the first tree. `inputs` is (n_inputs, n_rows)."""
        leaves = np.empty(inputs.shape[1], np.uint64)
        _find_first_leaves(self, inputs, leaves)
        return leaves


class Trees(NamedTuple):
    inputs: Curves  # what the nodes test
    nodes: Nodes
    leaves: np.ndarray  # (n_trees, n_leaves, n_outputs)

    def of(self, values: np.ndarray) -> np.ndarray:
        """Return the trees' sum (n_rows, n_outputs) at complete rows."""
        sums = np.zeros((len(values), self.leaves.shape[2]))
        for first in range(0, len(values), _BLOCK):
            rows = slice(first, first + _BLOCK)
            inputs = np.ascontiguousarray(self.inputs.each(values[rows])[..., 0].T)
            found = np.empty(inputs.shape[1], np.uint64)
            _add_leaves(self.nodes, self.leaves, inputs, found, sums[rows])
        return sums

    def changes(self, query: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Divide the change from each other row to the query among the columns.

        The columns take the query's values one by one, in the order of the inputs and in its
        reverse. That gives Shapley values wherever no three columns act together. The result is
        (n_others, n_features, n_outputs).
        """
        columns = np.array(list(dict.fromkeys(self.inputs.columns)))
        changes = np.zeros((*others.shape, self.leaves.shape[2]))
        for order in (columns, columns[::-1]):
            is_taken = np.zeros((len(order) + 1, len(query)), np.bool_)
            is_taken[:, order] = np.tri(len(order) + 1, len(order), -1, np.bool_)
            for first in range(0, len(others), _WALKS_AT_ONCE):
                some = slice(first, first + _WALKS_AT_ONCE)
                walks = np.where(is_taken, query, others[some, None])
                sums = self.of(walks.reshape(-1, len(query))).reshape(*walks.shape[:2], -1)
                changes[some, order] += np.diff(sums, axis=1) / 2
        return changes

    def are_sound(self) -> bool:
        """Check all that the kernels rely on, for trees that come from a file."""
        inputs, thresholds, left_leaves = self.nodes
        n_trees, n_leaves, _ = self.leaves.shape
        return bool(
            inputs.shape == thresholds.shape == left_leaves.shape == (n_trees, n_leaves - 1)
            and n_leaves <= _MOST_LEAVES
            and ((inputs >= 0) & (inputs < len(self.inputs.columns))).all()
            and not (left_leaves >> np.uint64(n_leaves - 1)).any()  # so the last leaf is left
            and (abs(self.leaves) < 1e140).all()
        )


@helper
def _find_leaves(nodes: Nodes, tree: int, inputs: np.ndarray, leaves: np.ndarray) -> None:
    """Overwrite `leaves` (n_rows,) with each row's leaf. `inputs` is (n_inputs, n_rows)."""
    for row in range(len(leaves)):
        leaves[row] = 0
    for node in range(nodes.inputs.shape[1]):
        tested = inputs[nodes.inputs[tree, node]]
        threshold, on_left = nodes.thresholds[tree, node], nodes.left_leaves[tree, node]
        for row in range(len(leaves)):
            leaves[row] |= on_left if tested[row] > threshold else np.uint64(0)
    for row in range(len(leaves)):
        leaves[row] = trailing_zeros(~leaves[row])


@kernel
def _find_first_leaves(nodes: Nodes, inputs: np.ndarray, leaves: np.ndarray) -> None:
    _find_leaves(nodes, 0, inputs, leaves)


@kernel
def _add_leaves(
    nodes: Nodes, leaves: np.ndarray, inputs: np.ndarray, found: np.ndarray, sums: np.ndarray
) -> None:
    """Add to `sums` (n_rows, n_outputs) each row's leaf of every tree. `found` is scratch."""
    for tree in range(len(leaves)):
        _find_leaves(nodes, tree, inputs, found)
        for row in range(len(found)):
            for output in range(np.uint64(sums.shape[1])):
                sums[row, output] += leaves[tree, found[row], output]

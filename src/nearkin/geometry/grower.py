"""Grow one tree with scikit-learn's histogram grower. No other module uses its private parts."""

from typing import Any

import numpy as np

from nearkin.geometry.trees import Nodes

N_LEAVES, L2_PENALTY = 32, 1.0
_FEWEST_IN_LEAF = 10


def grow_tree(bins: np.ndarray, gradients: np.ndarray, hessians: np.ndarray) -> Nodes:
    """Return a tree whose thresholds are bins. `bins` is (n_inputs, n_rows), and C-ordered."""
    # This import takes a second, which a sweep without trees need not wait for.
    from sklearn.ensemble._hist_gradient_boosting.grower import TreeGrower

    grower = TreeGrower(
        bins.T,
        np.asarray(gradients, np.float32),
        np.asarray(hessians, np.float32),
        max_leaf_nodes=N_LEAVES,
        min_samples_leaf=_FEWEST_IN_LEAF,
        l2_regularization=L2_PENALTY,
        n_bins=int(bins.max()) + 2,  # Its last bin is for missing values.
        n_threads=1,
    )
    grower.grow()
    tests: list[tuple[int, int, int]] = []
    _list_tests(grower.root, 0, tests)
    spare = [(0, 0, 0)] * (N_LEAVES - 1 - len(tests))
    inputs, thresholds, left_leaves = zip(*tests, *spare, strict=True)
    return Nodes(
        np.array([inputs], np.int64),
        np.array([thresholds], np.float64),
        np.array([left_leaves], np.uint64),
    )


def _list_tests(node: Any, first_leaf: int, tests: list[tuple[int, int, int]]) -> int:
    """Append the tests at and below a node, and return the number of the next leaf."""
    if node.is_leaf:
        return first_leaf + 1
    middle = _list_tests(node.left_child, first_leaf, tests)
    left_leaves = (1 << middle) - (1 << first_leaf)
    tests.append((node.split_info.feature_idx, node.split_info.bin_idx, left_leaves))
    return _list_tests(node.right_child, middle, tests)

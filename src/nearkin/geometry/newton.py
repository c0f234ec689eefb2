"""Some rows' scores while trees are added to them, by Newton steps on the loss."""

import numpy as np

from nearkin.geometry.grower import L2_PENALTY, N_LEAVES
from nearkin.neighbors.compiler import kernel

_LEARNING_RATE = 0.1


class Newton:
    """The loss is squared error, or for classes log loss.

    Arrays are (n_outputs, n_rows) float32, and are overwritten in place, for speed on many classes.
    """

    def __init__(self, scores: np.ndarray, labels: np.ndarray, is_classes: bool) -> None:
        """`scores` is (n_rows, n_outputs)."""
        self._scores, self._is_classes = np.array(scores.T, np.float32, order="C"), is_classes
        n_outputs = len(self._scores)
        truth = labels == np.arange(n_outputs)[:, None] if is_classes else labels[None]
        self._truth = truth.astype(np.float32)
        self.gradients, self.hessians = np.ones((2, *truth.shape), np.float32)
        # Every class takes a step, so each takes less than if the others stood still.
        self._rate = _LEARNING_RATE * (1 - 1 / n_outputs if is_classes else 1)
        self._differentiate()

    def step(self, leaves: np.ndarray, n_fitted: int) -> np.ndarray:
        """Step in each leaf as the first rows ask, and return the steps (n_leaves, n_outputs)."""
        sums = np.zeros((len(self._scores), N_LEAVES, 2))
        _sum_by_leaf(self.gradients, self.hessians, leaves[:n_fitted], sums)
        steps = -self._rate * sums[..., 0] / (sums[..., 1] + L2_PENALTY)
        _add_steps(steps, leaves, self._scores)
        self._differentiate()
        return steps.T

    def misfits(self, rows: slice) -> np.ndarray:
        """Return each output's sum of squared errors."""
        errors = self.gradients[:, rows]
        return np.einsum("ij,ij->i", errors, errors).astype(np.float64)

    def _differentiate(self) -> None:
        predicted = self._scores
        if self._is_classes:
            predicted = np.subtract(self._scores, self._scores.max(axis=0), out=self.gradients)
            # Far smaller probabilities change nothing, and their squares would be slow subnormals.
            np.exp(predicted.clip(-30, 0, out=predicted), out=predicted)
            predicted /= predicted.sum(axis=0)
            np.subtract(1, predicted, out=self.hessians)
            self.hessians *= predicted
        np.subtract(predicted, self._truth, out=self.gradients)


@kernel
def _sum_by_leaf(
    gradients: np.ndarray, hessians: np.ndarray, leaves: np.ndarray, sums: np.ndarray
) -> None:
    """Add the derivatives of the rows that `leaves` covers to `sums` (n_outputs, n_leaves, 2)."""
    for output in range(len(sums)):
        for row in range(np.uint64(len(leaves))):
            sums[output, leaves[row], 0] += gradients[output, row]
            sums[output, leaves[row], 1] += hessians[output, row]


@kernel
def _add_steps(steps: np.ndarray, leaves: np.ndarray, scores: np.ndarray) -> None:
    """Add to each row's `scores` the `steps` (n_outputs, n_leaves) of its leaf."""
    for output in range(len(steps)):
        for row in range(np.uint64(len(leaves))):
            scores[output, row] += steps[output, leaves[row]]

"""Add predictions into the sums that scores are made of."""

import numpy as np

from nearkin.neighbors.compiler import kernel


@kernel
def add_confusions(
    winners: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    bins: np.ndarray,
    tallies: np.ndarray,
    candidate: int,
) -> None:
    """Add `winners` (n, n_ks) into `tallies` (n_bins, n_candidates, n_classes, n_ks, 3).

    The last axis is TP, FP and FN. `truth` and `bins` are (n,), and a row counts by its true
    class's entry in `weights`.
    """
    for validation in range(len(truth)):
        here, label = tallies[bins[validation], candidate], np.uint32(truth[validation])
        weight = weights[label]
        for k in range(winners.shape[1]):
            winner = np.uint32(winners[validation, k])
            here[winner, k, np.uint8(winner != label)] += weight
            here[label, k, 2] += weight * (winner != label)


@kernel
def add_errors(
    predicted: np.ndarray,
    truth: np.ndarray,
    center: float,
    bins: np.ndarray,
    tallies: np.ndarray,
    candidate: int,
) -> None:
    """Add `predicted` (n, n_ks) into `tallies` (n_bins, n_candidates, n_ks, 5).

    The last axis is the count, the squared and the absolute error, and the truth and its square,
    both taken from `center`.
    """
    for validation in range(len(truth)):
        here, offset = tallies[bins[validation], candidate], truth[validation] - center
        for k in range(predicted.shape[1]):
            error = predicted[validation, k] - truth[validation]
            here[k, 0] += 1
            here[k, 1] += error * error
            here[k, 2] += abs(error)
            here[k, 3] += offset
            here[k, 4] += offset * offset

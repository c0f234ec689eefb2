"""Count predictions by class, which is all that any score needs."""

import numpy as np

from nearkin.neighbors.compiler import kernel


def count_predictions(
    winners: np.ndarray, truth: np.ndarray, bins: np.ndarray, n_bins: int, n_classes: int
) -> np.ndarray:
    """Return tallies (n_bins, n_settings, n_ks, n_classes, 3): TP, FP and FN.

    `winners` is (n_settings, n_validations, n_ks). `truth` and `bins` are (n_validations,).
    """
    tallies = np.zeros((n_bins, len(winners), winners.shape[2], n_classes, 3), np.int32)
    _count(winners, truth, bins, tallies)
    actual = np.bincount(bins * n_classes + truth, minlength=n_bins * n_classes)
    tallies[..., 2] = actual.reshape(n_bins, 1, 1, n_classes) - tallies[..., 0]
    return tallies


@kernel
def _count(winners: np.ndarray, truth: np.ndarray, bins: np.ndarray, tallies: np.ndarray) -> None:
    """Add each prediction to its class's true or false positives."""
    for setting in range(len(winners)):
        for validation in range(len(truth)):
            here, label = tallies[bins[validation], setting], truth[validation]
            for k in range(winners.shape[2]):
                winner = winners[setting, validation, k]
                here[k, winner, np.uint8(winner != label)] += 1

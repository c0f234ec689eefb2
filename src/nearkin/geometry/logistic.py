"""Logistic regression by L-BFGS.

scikit-learn's warns when it stops short, and a trend that does is scored like any other. A warning
can only be muted for the whole process, which threads cannot do safely.
"""

import numpy as np
from scipy.optimize import minimize

from nearkin.base.arrays import softmax

_MOST_STEPS, _TOLERANCE = 50, 1e-3
_ABSENT = -1000.0  # the log odds of a class that no training row has


def logistic(
    inputs: np.ndarray, labels: np.ndarray, penalty: float, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes (n_inputs, n_classes) and the intercepts.

    They minimize the summed log loss, plus half of `penalty` times the squared slopes.
    """
    present, codes = np.unique(labels, return_inverse=True)
    slopes, intercepts = np.zeros((inputs.shape[1], n_classes)), np.full(n_classes, _ABSENT)
    intercepts[present] = 0
    if len(present) < 2:
        return slopes, intercepts
    fitted = present[1:] if len(present) == 2 else present  # The first of two stays at 0.
    found = minimize(
        _mean_loss,
        np.zeros(len(fitted) * (inputs.shape[1] + 1)),
        args=(inputs, codes, penalty),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": _MOST_STEPS, "gtol": _TOLERANCE},
    )
    weights = found.x.reshape(len(fitted), -1)
    slopes[:, fitted], intercepts[fitted] = weights[:, :-1].T, weights[:, -1]
    return slopes, intercepts


def _mean_loss(
    flat: np.ndarray, inputs: np.ndarray, codes: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    """Return the loss and its gradient. `flat` has each fitted class's slopes, then intercept."""
    weights = flat.reshape(-1, inputs.shape[1] + 1)
    slopes, n_rows = weights[:, :-1], len(codes)
    logits = slopes @ inputs.T
    logits += weights[:, -1:]
    if len(logits) == 1:
        logits = np.vstack([np.zeros(n_rows), logits])
    errors, truth = softmax(logits, axis=0), (codes, np.arange(n_rows))
    # A trial step may go so far that a probability is 0.
    loss = -np.log(errors[truth] + 1e-300).sum() + penalty / 2 * np.square(slopes).sum()
    errors[truth] -= 1
    errors = errors[-len(weights) :]
    gradient = np.column_stack([errors @ inputs + penalty * slopes, errors.sum(axis=1)])
    return loss / n_rows, gradient.ravel() / n_rows

"""Ridge regression from each fold's X'X and X'y, which make its cross-validation nearly free."""

from functools import cache

import numpy as np
from scipy.linalg.lapack import dposv

from nearkin.geometry.sample import N_FOLDS

_PENALTIES = np.logspace(-2, 4, 13)


def products_by_fold(inputs: np.ndarray, outputs: np.ndarray, folds: np.ndarray) -> np.ndarray:
    products = []
    for fold in range(N_FOLDS):
        own = inputs[folds == fold]
        # BLAS takes half the time if it is given the same array twice.
        products.append(own.T @ (own if outputs is inputs else outputs[folds == fold]))
    return np.array(products)


def ridge(gram: np.ndarray, products: np.ndarray, penalty: float) -> np.ndarray:
    """Solve by Cholesky. SciPy's checks would take longer than LAPACK does on a narrow table."""
    penalized = gram.copy()
    penalized.flat[:: len(gram) + 1] += penalty
    _, slopes, _ = dposv(penalized.T, products, lower=True, overwrite_a=True)
    return slopes


def folds_error(grams: np.ndarray, fitted: np.ndarray, scored: np.ndarray, penalty: float) -> float:
    """Return the squared error, less a constant, of predicting each fold from the others.

    `fitted` and `scored` are the products with the outputs to fit, and with those to predict.
    """
    training = zip(grams.sum(axis=0) - grams, fitted.sum(axis=0) - fitted, strict=True)
    slopes = np.array([ridge(*sums, penalty) for sums in training])
    return float((slopes * (grams @ slopes - 2 * scored)).sum())


def best_penalty(grams: np.ndarray, products: np.ndarray) -> float:
    """A fixed penalty does as well on ordinary tables, but overfits wide or noisy ones."""

    @cache
    def error(at: int) -> float:
        if not 0 <= at < len(_PENALTIES):
            return np.inf
        return folds_error(grams, products, products, _PENALTIES[at])

    # The error has one valley, so walking down to it spares most of the solving.
    at = len(_PENALTIES) // 2
    for step in (1, -1):
        while error(at + step) < error(at):
            at += step
    return float(_PENALTIES[at])

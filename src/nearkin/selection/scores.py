"""Scores from tallies: arrays whose last two axes are the class, then TP, FP and FN."""

from typing import get_args

import numpy as np

from nearkin.params.sections import Score
from nearkin.selection.plan import Plan

SCORES: tuple[str, ...] = get_args(Score)
SCORE_WORDS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1_macro": "macro F1",
}


def score(tallies: np.ndarray, name: str) -> np.ndarray:
    """Return a score as scikit-learn defines it: classes that do not occur take no part."""
    tp, fp, fn = np.moveaxis(tallies, -1, 0)
    if name == "accuracy":
        return ratio(tp.sum(axis=-1), (tp + fn).sum(axis=-1))
    hits, chances = (tp, tp + fn) if name == "balanced_accuracy" else (2 * tp, 2 * tp + fp + fn)
    # A running sum adds in one order on every machine, and so gives the same bytes.
    return ratio(ratio(hits, chances).cumsum(axis=-1)[..., -1], (chances > 0).sum(axis=-1))


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide by a count, giving 0 where it is 0."""
    return part / np.where(whole > 0, whole, 1)


def score_table(by_split: np.ndarray, plan: Plan) -> dict[str, np.ndarray]:
    """Return the columns of metrics/sweep.csv: a row for each candidate and split."""
    settings, splits, ks = np.indices((len(plan.settings), len(by_split), len(plan.ks)))
    distances, weights = np.array(plan.settings).T
    columns = {
        "distance": distances[settings],
        "weights": weights[settings],
        "split": splits,
        "k": np.array(plan.ks)[ks],
        **{name: score(by_split, name).swapaxes(0, 1) for name in SCORES},
    }
    return {name: column.ravel() for name, column in columns.items()}


def confusion_matrix(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Return counts (n_classes, n_classes), with a row for each true class."""
    cells = np.bincount(truth.astype(np.int64) * n_classes + predicted, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def confusion_cells(confusion: np.ndarray, classes: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns of plots/confusion.csv: a row for each cell that is not zero."""
    actual, predicted = np.nonzero(confusion)
    counts = confusion[actual, predicted]
    return {"actual": classes[actual], "predicted": classes[predicted], "count": counts}


def tallies_of(confusion: np.ndarray) -> np.ndarray:
    tp = confusion.diagonal()
    return np.stack([tp, confusion.sum(axis=0) - tp, confusion.sum(axis=1) - tp], axis=-1)


def class_scores(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Return each class's counts and scores, taking it against all the others."""
    tp, fp, fn = tallies_of(confusion).T
    return {
        "TP": tp,
        "FP": fp,
        "FN": fn,
        "TN": confusion.sum() - tp - fp - fn,
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "F1": ratio(2 * tp, 2 * tp + fp + fn),
    }

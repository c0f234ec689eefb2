"""Every score, as a function of a tally: sums over predictions, which can be added in any order.

| Tally | Last axes |
|---|---|
| confusions | the class; then TP, FP and FN |
| errors | the count, squared errors, absolute errors, centered targets, and their squares |
| ratios | the count, squared errors of log(1 + value), and absolute errors over the truth |
| losses | the count, Brier losses and log losses |
| ranks | the class; then its rows, their part in ROC AUC, and their part in average precision |
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# The tallies that need each prediction's probabilities, and not only its class.
OF_PROBABILITIES = ("losses", "ranks")


@dataclass(frozen=True)
class Score:
    name: str
    words: str
    tally: str
    of: Callable[[np.ndarray], np.ndarray]
    is_loss: bool = False  # lower is better
    bounds: tuple[float, float] = (0, 1)
    is_percent: bool = False  # a share of right answers
    pools_classes: bool = False  # it needs only the sums over the classes

    def is_worse(self, value: float, usual: float) -> bool:
        """Tell whether it is so by enough to matter: a tenth more error, or two points."""
        return value > 1.1 * usual if self.is_loss else value < usual - 0.02

    def merit(self, values: np.ndarray | float) -> np.ndarray:
        """Return scores such that higher is better."""
        return np.negative(values) if self.is_loss else np.asarray(values)

    def without_each(self, by_block: np.ndarray) -> np.ndarray:
        """Return the scores of tallies (n_blocks, ...), with each block left out in turn."""
        return self.of(by_block.sum(axis=0) - by_block)

    def text(self, value: float) -> str:
        if self.is_percent:
            return percent(value)
        return f"{value:.3f}" if self.bounds[1] == 1 else amount(value)


def jackknife_error(without_each: np.ndarray) -> float:
    return math.sqrt(without_each.var() * (len(without_each) - 1))


def percent(share: float) -> str:
    """Return a share as a percentage that does not round a fault away."""
    return f"{min(share, 0.9999):.2%}" if 0.995 < share < 1 else f"{share:.1%}"


def amount(value: float, digits: int = 4) -> str:
    """Return a number to so many significant digits, or to its units digit if it has more."""
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def tidy(value: float) -> float:
    """Drop the last bits, which may differ between machines."""
    return float(f"{value:.12g}")


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide by a count, giving 0 where it is 0."""
    return part / np.where(whole > 0, whole, 1)


def _over_classes(hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Average as scikit-learn does: classes that do not occur take no part."""
    # A running sum adds in one order on every machine, and so gives the same bytes.
    return ratio(ratio(hits, totals).cumsum(axis=-1)[..., -1], (totals > 0).sum(axis=-1))


def _accuracy(t: np.ndarray) -> np.ndarray:
    return ratio(t[..., 0].sum(axis=-1), (t[..., 0] + t[..., 2]).sum(axis=-1))


def _recall(t: np.ndarray) -> np.ndarray:
    return _over_classes(t[..., 0], t[..., 0] + t[..., 2])


def _f1(t: np.ndarray) -> np.ndarray:
    return _over_classes(2 * t[..., 0], 2 * t[..., 0] + t[..., 1] + t[..., 2])


def _r2(t: np.ndarray) -> np.ndarray:
    """Where the targets do not vary, this is 1 if nothing was missed and otherwise 0."""
    spread = t[..., 4] - t[..., 3] * ratio(t[..., 3], t[..., 0])
    return np.where(spread > 1e-12 * t[..., 4], 1 - ratio(t[..., 1], spread), t[..., 1] == 0)


def _mean(column: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda t: ratio(t[..., column], t[..., 0])


def _ranking(column: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda t: _over_classes(t[..., column], t[..., 0]).clip(0, 1)


_POSITIVE = (0, math.inf)
SCORES = {
    score.name: score
    for score in (
        Score("accuracy", "accuracy", "confusions", _accuracy, is_percent=True, pools_classes=True),
        Score("balanced_accuracy", "balanced accuracy", "confusions", _recall, is_percent=True),
        Score("f1_macro", "macro F1", "confusions", _f1, is_percent=True),
        Score("roc_auc", "ROC AUC", "ranks", _ranking(1)),
        Score("average_precision", "average precision", "ranks", _ranking(2)),
        Score("brier", "Brier score", "losses", _mean(1), True, (0, 2)),
        Score("log_loss", "log loss", "losses", _mean(2), True, _POSITIVE),
        Score("rmse", "RMSE", "errors", lambda t: np.sqrt(_mean(1)(t)), True, _POSITIVE),
        Score("mae", "mean absolute error", "errors", _mean(2), True, _POSITIVE),
        Score("mse", "mean squared error", "errors", _mean(1), True, _POSITIVE),
        Score("rmsle", "RMSLE", "ratios", lambda t: np.sqrt(_mean(1)(t)), True, _POSITIVE),
        Score("mape", "mean relative error", "ratios", _mean(2), True, _POSITIVE),
        Score("r2", "R²", "errors", _r2, False, (-math.inf, 1)),
    )
}


def scores_of(*tallies: str) -> list[Score]:
    return [score for score in SCORES.values() if score.tally in tallies]

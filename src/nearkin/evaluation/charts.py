"""The numbers behind the pictures of how good the predictions are."""

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.base.scores import ratio, tidy
from nearkin.data.classes import Classes
from nearkin.evaluation.findings import Chart

_MOST_LINE_POINTS, _MOST_DOTS = 100, 1000
_N_BINS, _FEWEST_IN_BIN = 10, 10
TOP_SHARE = 0.1


def number_charts(truth: np.ndarray, predicted: np.ndarray) -> list[Chart]:
    shown = np.random.default_rng(0).permutation(len(truth))[:_MOST_DOTS]
    actual, said = ("actual", truth[shown]), ("predicted", predicted[shown])
    residuals = ("actual minus predicted", actual[1] - said[1])
    return [
        _chart("Predicted against actual", actual, said, "perfect", is_line=False),
        _chart("Residuals", said, residuals, "perfect", (0, 0), is_line=False),
    ]


def class_charts(truth: Classes, predictions: Predictions) -> list[Chart]:
    probabilities = predictions.details
    if len(truth.names) > 2:
        came_true = probabilities.argmax(axis=1) == truth.values
        return [_reliability(probabilities.max(axis=1), came_true, "the likeliest class")]

    name, is_sought = truth.names[truth.positive], truth.values == truth.positive
    found, flagged = _ranked(probabilities[:, truth.positive], is_sought)
    steps = np.linspace(0, 1, _MOST_LINE_POINTS)
    kept = np.unique([np.searchsorted(part, steps * part[-1]) for part in (found, flagged)])
    found, flagged = found[kept], flagged[kept]
    recall = (f"share of {name} found", ratio(found, found[-1]))
    alarms = ("share of the others flagged", ratio(flagged - found, flagged[-1] - found[-1]))
    precision = (f"share of flagged rows that are {name}", ratio(found, flagged))
    precision[1][0] = precision[1][1]
    roc = _chart("ROC", alarms, recall, "chance")
    trade = _chart("Precision and recall", recall, precision, "chance", (is_sought.mean(), 0))
    gain = _chart(
        "Gain", ("share of rows, likeliest first", flagged / flagged[-1]), recall, "chance"
    )

    is_flagged = predictions.values == truth.positive
    in_use = _share(is_flagged, is_sought)
    return [
        roc._replace(mark=(_share(is_flagged, ~is_sought), in_use)),
        trade._replace(mark=(in_use, _share(is_sought, is_flagged)) if is_flagged.any() else None),
        _reliability(probabilities[:, truth.positive], is_sought, name),
        gain._replace(mark=(tidy(is_flagged.mean()), in_use)),
    ]


def _share(is_so: np.ndarray, is_counted: np.ndarray) -> float:
    return tidy(float(ratio((is_so & is_counted).sum(), is_counted.sum())))


def top_sentence(truth: Classes, probabilities: np.ndarray) -> str:
    """Say how much of the sought class the likeliest rows hold, if there are two classes."""
    if len(truth.names) != 2 or not truth.sizes.all():
        return ""
    found, flagged = _ranked(probabilities[:, truth.positive], truth.values == truth.positive)
    held, name = np.interp(TOP_SHARE * flagged[-1], flagged, found), truth.names[truth.positive]
    return (
        f"Ranked by the chance of {name}, the top {TOP_SHARE:.0%} of rows hold "
        f"{held / found[-1]:.0%} of the rows that are {name}."
    )


def _ranked(probabilities: np.ndarray, is_sought: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how many sought rows, and how many rows, lie above each cut-off, from none on."""
    _, levels = np.unique(-probabilities.round(12), return_inverse=True)
    found, flagged = (np.append(0, np.cumsum(np.bincount(levels, w))) for w in (is_sought, None))
    return found, flagged


def _reliability(probabilities: np.ndarray, came_true: np.ndarray, name: str) -> Chart:
    bins = np.minimum(probabilities.round(12) * _N_BINS, _N_BINS - 1).astype(np.int64)
    sizes = np.bincount(bins)
    enough = sizes >= min(_FEWEST_IN_BIN, int(sizes.max()))
    said, seen = (
        np.bincount(bins, part)[enough] / sizes[enough] for part in (probabilities, came_true)
    )
    x, y = (f"stated chance of {name}", said), ("how often it was so", seen)
    return _chart("Reliability", x, y, "perfect")


def _chart(
    title: str,
    x: tuple[str, np.ndarray],
    y: tuple[str, np.ndarray],
    guide_name: str,
    guide: tuple[float, float] = (0, 1),
    is_line: bool = True,
) -> Chart:
    digits = 9 if is_line else 12  # A target may vary in its last digits alone.
    xs, ys = ([float(f"{value:.{digits}g}") for value in values] for _, values in (x, y))
    return Chart(title, x[0], y[0], xs, ys, guide, guide_name, is_line)

"""What the evaluate stage hands to the report. It is small, however large the table is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.archive import read_archive, write_archive
from nearkin.base.scores import ratio
from nearkin.explanation.text import ExplanationText

MOST_NAMED = 12  # categories along an axis

Records = list[dict[str, Any]]  # the rows of a small table


def level_step(column: np.ndarray) -> float:
    """Return the least step between a column's values if it has only a few, or else 0."""
    levels = np.unique(column[~np.isnan(column)])
    return float(np.diff(levels).min()) if 1 < len(levels) <= min(20, len(column) / 4) else 0.0


def class_scores(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Return each class's counts and scores, taking it against all the others."""
    tp = confusion.diagonal()
    fp, fn = confusion.sum(axis=0) - tp, confusion.sum(axis=1) - tp
    return {
        "TP": tp,
        "FP": fp,
        "FN": fn,
        "TN": confusion.sum() - tp - fp - fn,
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "F1": ratio(2 * tp, 2 * tp + fp + fn),
    }


class Neighbor(NamedTuple):
    id: str
    label: str
    distance: float


class HardRow(NamedTuple):
    """A row that is often misclassified, or missed by much."""

    id: str
    label: str
    verdict: str  # such as "was wrong 3 of 3 times, usually as b"
    neighbors: list[Neighbor]


class Chart(NamedTuple):
    title: str
    x_name: str
    y_name: str
    x: list[float]
    y: list[float]
    guide: tuple[float, float]  # the intercept and slope of a line to judge it by
    guide_name: str
    is_line: bool = True
    mark: tuple[float, float] | None = None  # where the cut-off in use lies


class Effect(NamedTuple):
    feature: int
    x: list[float] | list[str]  # numbers to draw a line along, or else names
    curves: dict[str, list[float]]  # the mean prediction, or some classes' mean probabilities


class Example(NamedTuple):
    name: str
    truth: str
    text: ExplanationText


class PlotSample(NamedTuple):
    """A sample of the table, in the few columns that count most."""

    columns: np.ndarray  # (up to 3,): positions among the features
    labels: np.ndarray  # (n_sampled,): classes, or bands of a number
    values: np.ndarray  # (n_sampled, len(columns)), imputed
    scaled: np.ndarray  # the same, as the scale stage left them
    limits: np.ndarray  # (2, 2): the least and greatest x, then y, of the regions
    regions: np.ndarray  # (n_y, n_x): the class predicted from the first two columns alone


@dataclass(frozen=True)
class Findings:
    fixed_k: int
    classes: list[str]  # or the bands of a number
    split_choice: str  # how the splits respect groups and time, if they do
    top_sentence: str
    checks: list[str]
    hard_rows: list[HardRow]
    charts: list[Chart]
    fixed_confusion: np.ndarray
    best_confusion: np.ndarray
    column_shares: dict[str, float]
    plot_sample: PlotSample
    effects: list[Effect]
    example: Example
    sought: str  # the class that cut-offs are for
    cutoffs: Records
    by_value: Records
    peers: dict[str, float]  # the mean score of each other model

    def write(self, path: Path) -> None:
        arrays = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        header = {name: part for name, part in vars(self).items() if name not in arrays}
        write_archive(path, header | {"plot_sample": None}, **arrays, **self.plot_sample._asdict())

    @classmethod
    def read(cls, path: Path) -> Findings:
        header, arrays = read_archive(path)
        header["plot_sample"] = PlotSample(*map(arrays.pop, PlotSample._fields))
        header["charts"] = list(map(Chart._make, header["charts"]))
        header["effects"] = list(map(Effect._make, header["effects"]))
        name, truth, text = header["example"]
        header["example"] = Example(name, truth, ExplanationText.from_json(text))
        header["hard_rows"] = [
            HardRow._make([*row, list(map(Neighbor._make, near))])
            for *row, near in header["hard_rows"]
        ]
        return cls(**header | arrays)

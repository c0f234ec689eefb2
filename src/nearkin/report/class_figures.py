"""Figures of where the classes lie, or the bands of a number."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from nearkin.data.feature import Feature
from nearkin.evaluation.findings import MOST_NAMED, PlotSample, level_step
from nearkin.report.style import CENTERED, new_figure, shown, styled

# Okabe and Ito's colors, which people with any common color vision can tell apart.
_FEW_COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#444444"]
_MARKERS = "os^DvP*"
_KINDS = {"classes": "classes", "numbers": "target's bands"}
_REGIONS = {"classes": "Decision regions", "numbers": "Predicted bands"}


@styled
def scatter_3d(
    plot_sample: PlotSample, features: Sequence[Feature], classes: Sequence[str], task: str
) -> Figure:
    """Draw the sample in up to three scaled columns."""
    names, labels = shown((_title(features[j]) for j in plot_sample.columns), 32), shown(classes)
    subtitle = f"{len(plot_sample.labels):,} rows, in the columns that tell most"
    figure = new_figure(f"The {_KINDS[task]} in the scaled features", subtitle, 7, 5.2)
    colors = _colors(plot_sample, task)
    axes: Any = figure.add_subplot(projection="3d")
    points = np.zeros((len(plot_sample.labels), 3))
    points[:, : len(names)] = _spread_out(plot_sample.scaled)
    _draw_classes(figure, axes, points, plot_sample, labels, colors)
    for axis, name in zip((axes.xaxis, axes.yaxis, axes.zaxis), [*names, "", ""], strict=False):
        axis.set_label_text(name)
        axis.set_major_locator(mpl.ticker.MaxNLocator(4) if name else mpl.ticker.NullLocator())
        axis.set_pane_color("#f7f8fa")
    axes.tick_params(labelsize=8, pad=0)
    axes.view_init(20, -60)
    axes.set_box_aspect(None, zoom=0.98)
    return figure


@styled
def regions(
    plot_sample: PlotSample, features: Sequence[Feature], classes: Sequence[str], k: int, task: str
) -> Figure:
    """Draw the class that two columns alone would predict, under the sample's rows."""
    pair = [features[j] for j in plot_sample.columns[:2]]
    names, labels = shown(map(_title, pair), 48), shown(classes)
    ticks = [shown(f.categories, 14) if len(f.categories) <= MOST_NAMED else [] for f in pair]
    which = "these two columns" if len(pair) > 1 else "this column"
    subtitle = f"what {len(plot_sample.labels):,} rows would predict from {which} alone"
    figure = new_figure(f"{_REGIONS[task]} at k = {k}", subtitle, 7, 4.8)
    axes = figure.subplots()
    present, colors = np.unique(plot_sample.labels), _colors(plot_sample, task)
    tints = 0.28 * colors[:, :3] + 0.72
    axes.imshow(
        tints[np.searchsorted(present, plot_sample.regions).clip(max=len(present) - 1)],
        origin="lower",
        extent=tuple(plot_sample.limits.ravel()),
        aspect="auto",
        interpolation="nearest",
    )

    points = np.random.default_rng(1).uniform(0.15, 0.85, (len(plot_sample.labels), 2))
    points[:, : len(pair)] = _spread_out(plot_sample.values[:, :2])
    axes.yaxis.set_visible(len(pair) > 1)
    for j, (axis, feature) in enumerate(zip((axes.xaxis, axes.yaxis), pair, strict=False)):
        axis.set_label_text(names[j])
        if not feature.is_number:
            axis.set_ticks(range(len(ticks[j])), ticks[j], rotation=30 * (j == 0))
    _draw_classes(figure, axes, points, plot_sample, labels, colors)
    if len(present) > len(_FEW_COLORS):
        _name_regions(axes, plot_sample, labels)
    axes.set(xlim=plot_sample.limits[0], ylim=plot_sample.limits[1])
    return figure


def _name_regions(axes: Any, plot_sample: PlotSample, names: Sequence[str]) -> None:
    """Write each class's name inside its region, since so many tints cannot be told apart."""
    for label in np.unique(plot_sample.regions):
        cells = np.argwhere(plot_sample.regions == label)
        if len(cells) > plot_sample.regions.size / 100:
            middle = cells[abs(cells - np.median(cells, axis=0)).sum(axis=1).argmin()]
            y, x = np.clip((middle + 0.5) / plot_sample.regions.shape, 0.03, 0.97)
            box = {"facecolor": "white", "alpha": 0.8, "pad": 1.5, "lw": 0}
            axes.text(x, y, names[label], size=8, bbox=box, transform=axes.transAxes, **CENTERED)


def _title(feature: Feature) -> str:
    return f"column {feature.name}" if feature.name.isdigit() else feature.name


def _spread_out(points: np.ndarray) -> np.ndarray:
    """Scatter the rows that share a level, or the last class drawn would hide the others."""
    steps = np.array([level_step(column) for column in points.T])
    return points + steps * np.random.default_rng(0).uniform(-0.33, 0.33, points.shape)


def _draw_classes(
    figure: Figure,
    axes: Any,
    points: np.ndarray,
    plot_sample: PlotSample,
    names: Sequence[str],
    colors: np.ndarray,
) -> None:
    present = np.unique(plot_sample.labels)
    size = 5.5 if len(points) <= 400 else 3.6
    handles = []
    for number, (label, color) in enumerate(zip(present, colors, strict=True)):
        handles += axes.plot(
            *points[plot_sample.labels == label].T,
            _MARKERS[number % len(_MARKERS)],
            color=color,
            ms=size,
            mec="white",
            mew=0.3,
            alpha=0.85,
        )
    figure.legend(
        handles,
        [names[label] for label in present],
        loc="outside right center",
        ncols=1 + (len(present) > 18),
        markerscale=7 / size,
        handletextpad=0.1,
        columnspacing=0.4,
    )


def _colors(plot_sample: PlotSample, task: str) -> np.ndarray:
    n_classes = len(np.unique(plot_sample.labels))
    if task == "numbers":  # Bands have an order.
        return mpl.colormaps["viridis"](np.linspace(0, 0.9, n_classes))
    if n_classes <= len(_FEW_COLORS):
        return to_rgba_array(_FEW_COLORS[:n_classes])
    first, second = mpl.colormaps["tab20"](range(20)), mpl.colormaps["tab20b"](range(20))
    return np.vstack([first[::2], second[::4], second[2::4], first[1::2]])[:n_classes]

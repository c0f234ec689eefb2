"""Figures of where the classes lie."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from nearkin.report.findings import Portrait
from nearkin.report.style import new_figure, shown, styled
from nearkin.tables.feature import Feature

# Okabe and Ito's colors, which people with any common color vision can tell apart.
_FEW_COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#444444"]
_MARKERS = "os^DvP*"


@styled
def scatter_3d(portrait: Portrait, features: Sequence[Feature], classes: Sequence[str]) -> Figure:
    """Draw the sample in up to three scaled columns."""
    names, labels = shown((features[j].name for j in portrait.columns), 32), shown(classes)
    subtitle = f"{len(portrait.labels):,} rows, in the columns that best separate the classes"
    figure = new_figure("The classes in the scaled features", subtitle, 7, 5.2)
    axes: Any = figure.add_subplot(projection="3d")
    points = np.zeros((len(portrait.labels), 3))
    points[:, : len(names)] = portrait.scaled
    _draw_classes(figure, axes, points, portrait, labels)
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
    portrait: Portrait, features: Sequence[Feature], classes: Sequence[str], k: int
) -> Figure:
    """Draw the class that two columns alone would predict, under the sample's rows."""
    pair = [features[j] for j in portrait.columns[:2]]
    names, labels = shown((feature.name for feature in pair), 48), shown(classes)
    ticks = [shown(f.categories, 14) if len(f.categories) <= 12 else [] for f in pair]
    which = "these two columns" if len(pair) > 1 else "this column"
    subtitle = f"what {len(portrait.labels):,} rows would predict from {which} alone"
    figure = new_figure(f"Decision regions at k = {k}", subtitle, 7, 4.8)
    axes = figure.subplots()
    present = np.unique(portrait.labels)
    tints = 0.28 * _colors(len(present))[:, :3] + 0.72
    axes.imshow(
        tints[np.searchsorted(present, portrait.regions)],
        origin="lower",
        extent=tuple(portrait.limits.ravel()),
        aspect="auto",
        interpolation="nearest",
    )

    # Rows of one category would hide each other, so they are scattered within its band.
    points = np.random.default_rng(0).uniform(-0.35, 0.35, (len(portrait.labels), 2))
    points[:, 1] += 0.5 * (len(pair) == 1)
    axes.yaxis.set_visible(len(pair) > 1)
    for j, (axis, feature) in enumerate(zip((axes.xaxis, axes.yaxis), pair, strict=False)):
        points[:, j] = portrait.values[:, j] + points[:, j] * (not feature.is_number)
        axis.set_label_text(names[j])
        if not feature.is_number:
            axis.set_ticks(range(len(ticks[j])), ticks[j], rotation=30 * (j == 0))
    _draw_classes(figure, axes, points, portrait, labels)
    axes.set(xlim=portrait.limits[0], ylim=portrait.limits[1])
    return figure


def _draw_classes(
    figure: Figure, axes: Any, points: np.ndarray, portrait: Portrait, names: Sequence[str]
) -> None:
    present = np.unique(portrait.labels)
    size = 5.5 if len(points) <= 400 else 3.6
    handles = []
    for number, (label, color) in enumerate(zip(present, _colors(len(present)), strict=True)):
        handles += axes.plot(
            *points[portrait.labels == label].T,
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


def _colors(n_classes: int) -> np.ndarray:
    if n_classes <= len(_FEW_COLORS):
        return to_rgba_array(_FEW_COLORS[:n_classes])
    first, second = mpl.colormaps["tab20"](range(20)), mpl.colormaps["tab20b"](range(20))
    return np.vstack([first[::2], second[::4], second[2::4], first[1::2]])[:n_classes]

"""What each main column does to the prediction, in the user's units."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from nearkin.data.feature import Feature, display_value
from nearkin.evaluation.findings import Effect
from nearkin.report.style import BLUE, ORANGE, new_figure, shown, styled

_COLORS = (BLUE, ORANGE, "#2b8a3e", "#862e9c", "#616e7c")


@styled
def effect_curves(effects: Sequence[Effect], features: Sequence[Feature], task: str) -> Figure:
    """Draw a panel for each column, all on one scale, so that their sizes can be compared."""
    titles = shown((features[effect.feature].name for effect in effects), 26)
    outputs = shown(effects[0].curves if effects else [], 22)
    ticks = [shown((x for x in effect.x if isinstance(x, str)), 14) for effect in effects]
    what = f"the mean prediction of {outputs[0]}" if task == "numbers" and effects else "the chance"
    if task == "classes":
        what += f" of {outputs[0]}" if len(outputs) == 1 else " of each class"
    n_columns = min(len(effects), 2 if len(effects) == 4 else 3) or 1
    n_rows = -(-len(effects) // n_columns) or 1
    subtitle = f"{what}, if typical rows had each value"
    figure = new_figure("What each column does", subtitle, 7.4, 0.9 + 2.3 * n_rows)
    panels = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False).ravel()
    for axes, effect, title, names in zip(panels, effects, titles, ticks, strict=False):
        x = np.arange(len(names)) if names else np.array(effect.x)
        for y, color in zip(effect.curves.values(), _COLORS, strict=False):
            axes.plot(x, y, "o" if names else "-", color=color)
        axes.set_xlabel(title, size=9, weight="bold")
        _mark_values(axes, features[effect.feature], names)
        axes.tick_params(labelsize=8)
        axes.grid(axis="y")
    amounts = FuncFormatter(lambda value, _: f"{value:,.12g}")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1) if task == "classes" else amounts)
    for axes in panels[len(effects) :]:
        axes.set_axis_off()
    if len(outputs) > 1:
        figure.legend(panels[0].lines, outputs, loc="outside lower center", ncols=3)
    return figure


def _mark_values(axes: Axes, feature: Feature, names: list[str]) -> None:
    if names:
        is_crowded = sum(map(len, names)) > 20
        slant, side = (40, "right") if is_crowded else (0, "center")
        axes.set_xticks(range(len(names)), names, rotation=slant, ha=side, rotation_mode="anchor")
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif feature.date_format:
        x = np.asarray(axes.lines[0].get_xdata())
        axes.set_xticks(x[[0, -1]], [display_value(value, feature)[:10] for value in x[[0, -1]]])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.12g}"))

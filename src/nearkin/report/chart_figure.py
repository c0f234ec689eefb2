"""The picture of how good the predictions are."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from nearkin.evaluation.findings import Chart
from nearkin.report.style import BLUE, MUTED, ORANGE, new_figure, shown, styled


@styled
def chart_figure(charts: Sequence[Chart], k: int) -> Figure:
    """Draw each chart in a panel of its own, two to a row."""
    names = [shown([chart.x_name, chart.y_name], 44) for chart in charts]
    n_rows, n_columns = (len(charts) + 1) // 2, min(len(charts), 2)
    subtitle = "of rows hidden in validation"
    size = (1.6 + 2.9 * n_columns, 0.6 + 3.2 * n_rows)
    figure = new_figure(f"The predictions at k = {k}", subtitle, *size)
    panels = figure.subplots(n_rows, n_columns, squeeze=False).flat
    for axes, chart, (x_name, y_name) in zip(panels, charts, names, strict=False):
        if chart.is_line:
            marker = "o" if len(chart.x) <= 20 else ""
            axes.plot(chart.x, chart.y, color=BLUE, marker=marker, ms=4, clip_on=False)
            axes.set(xlim=(0, 1), ylim=(0, 1))
        else:
            axes.plot(chart.x, chart.y, "o", color=BLUE, ms=3, mew=0, alpha=0.45)
            axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5 if chart.is_line else 4, steps=[1, 2, 5, 10]))
            numbers = FuncFormatter(lambda value, _: f"{value:,.12g}")
            axis.set_major_formatter(PercentFormatter(1, 0) if chart.is_line else numbers)
        ends, (intercept, slope) = np.array(axes.get_xlim()), chart.guide
        axes.plot(ends, intercept + slope * ends, "--", color=MUTED, lw=1, label=chart.guide_name)
        if chart.mark:
            axes.plot(*chart.mark, "o", color=ORANGE, clip_on=False, label="cut-off in use")
        axes.legend(loc="best" if chart.is_line else "lower right", fontsize=8)
        axes.set_title(chart.title, loc="left", size=10, weight="bold")
        axes.set_xlabel(x_name, size=9)
        axes.set_ylabel(y_name, size=9)
        axes.tick_params(labelsize=8)
    return figure

"""Figures of the sweep's scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nearkin.errors import count
from nearkin.report.style import BLUE, CENTERED, INK, ORANGE, new_figure, styled
from nearkin.selection.outcome import Outcome, percent, runs
from nearkin.selection.plan import Plan
from nearkin.selection.scores import SCORE_WORDS

_FEW = 20  # values of k that can each have a tick and a marker


def _percent_tick(value: float, _: float) -> str:
    return f"{round(100 * value, 4):g}%"


@styled
def k_curve(scores: np.ndarray, plan: Plan, outcome: Outcome) -> Figure:
    """Draw the mean of `scores` (n_splits, n_ks), its spread, the plateau and the best k."""
    words, ks, means = SCORE_WORDS[outcome.score], plan.ks, scores.mean(axis=0)
    figure = new_figure(f"Mean {words} by k", _setting_text(outcome, len(scores)))
    axes = figure.subplots()
    half_step = min(np.diff(ks), default=1) / 2
    for number, (first, last) in enumerate(runs(outcome.plateau, ks)):
        label = None if number else "as good as the best"
        axes.axvspan(first - half_step, last + half_step, color="#fff6e3", lw=0, label=label)
    if len(scores) > 1:
        spread = scores.std(axis=0, ddof=1)
        band = (np.maximum(means - spread, 0), np.minimum(means + spread, 1))
        axes.fill_between(ks, *band, color="#cfe1f2", lw=0, label="± 1 standard deviation")
    axes.plot(ks, means, color=BLUE, marker="o" if len(ks) <= 2 * _FEW else "", ms=4, label="mean")
    _mark_best(axes, outcome)
    _score_axes(axes, plan, words)
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1.2, handlelength=1.4)
    return figure


@styled
def comparison(means: np.ndarray, plan: Plan, outcome: Outcome) -> Figure:
    """Draw `means` (n_settings, n_ks): a color a distance, and a line style a weighting."""
    words = SCORE_WORDS[outcome.score]
    figure = new_figure(f"Mean {words} by distance and weighting", "at each k, over the splits")
    axes = figure.subplots()
    colors = dict(zip(plan.distances, [BLUE, "#1b9e77", "#b04a96", "#a6761d", INK], strict=False))
    for (distance, weights), line in zip(plan.settings, means, strict=True):
        axes.plot(
            plan.ks,
            line,
            color=colors[distance],
            ls="-" if weights == "uniform" else "--",
            marker="o" if len(plan.ks) <= _FEW else "",
            ms=3,
            label=f"{distance}, {weights}",
        )
    _mark_best(axes, outcome)
    _score_axes(axes, plan, words)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def heatmap(scores: np.ndarray, plan: Plan, outcome: Outcome) -> Figure:
    """Draw `scores` (n_splits, n_ks) as colored cells."""
    words = SCORE_WORDS[outcome.score]
    n_splits, n_ks = scores.shape
    height = min(1.9 + 0.26 * n_splits, 5.2)
    title = f"{words[0].upper()}{words[1:]} of each split at each k"
    subtitle = f"{_setting_text(outcome, n_splits)}; k = {outcome.best_k} is outlined"
    figure = new_figure(title, subtitle, height=height)
    axes = figure.subplots()
    image = axes.imshow(scores, aspect="auto", cmap="viridis", interpolation="nearest")
    bar = figure.colorbar(image, format=FuncFormatter(_percent_tick), pad=0.02, aspect=4 * height)
    bar.outline.set_visible(False)
    if n_ks <= 16 and n_splits <= 12:
        digits = 0 if np.ptp(scores) > 0.05 else 1
        for (split, column), value in np.ndenumerate(scores):
            color = INK if value > np.interp(0.6, (0, 1), image.get_clim()) else "white"
            text = f"{100 * value:.{digits}f}".replace("100.0", "100")
            axes.text(column, split, text, color=color, size=7.5, **CENTERED)
    best = plan.ks.index(outcome.best_k)
    axes.axvspan(best - 0.5, best + 0.5, fill=False, color=ORANGE, lw=2, clip_on=False)

    round_ks = MaxNLocator(10, steps=[1, 2, 5, 10], integer=True).tick_values(0, plan.ks[-1])
    ticks = np.arange(n_ks) if n_ks <= _FEW else np.unique(np.searchsorted(plan.ks, round_ks))
    ticks = ticks[ticks < n_ks]
    axes.set_xticks(ticks, [str(plan.ks[tick]) for tick in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.set(xlabel="k", ylabel="split")
    axes.spines[:].set_visible(False)
    return figure


def _setting_text(outcome: Outcome, n_splits: int) -> str:
    return f"{outcome.distance} distance, {outcome.weights} weights, {count(n_splits, 'split')}"


def _mark_best(axes: Axes, outcome: Outcome) -> None:
    label = f"best: k = {outcome.best_k}, {percent(outcome.mean)}"
    axes.plot(outcome.best_k, outcome.mean, "o", ms=10, color=ORANGE, mec="white", label=label)


def _score_axes(axes: Axes, plan: Plan, words: str) -> None:
    axes.set(xlabel="k, the number of neighbours that vote", ylabel=words, axisbelow=False)
    if len(plan.ks) <= _FEW:
        axes.set_xticks(plan.ks)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.margins(x=0.01)
    low, high = axes.get_ylim()
    axes.set_ylim(low, min(high, 1 + (1 - low) * 0.04))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(_percent_tick)
    axes.grid(axis="y", color=INK, alpha=0.08)

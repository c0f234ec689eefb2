"""Figures of the sweep's scores."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, FuncFormatter, MaxNLocator, NullLocator

from nearkin.base.errors import count
from nearkin.base.scores import Score, amount
from nearkin.report.style import (
    BLUE,
    CENTERED,
    INK,
    MUTED,
    ORANGE,
    capitalized,
    new_figure,
    styled,
)
from nearkin.report.text import candidate_labels, candidate_text, runs, score_words
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.tallies import Tallies

_FEW = 20  # values of k that can each have a tick and a marker
# A baseline that lies farther off than so many heights of the curve would flatten it.
_NEAR = 2


def score_ticks(score: Score) -> Formatter:
    if score.is_percent:
        return FuncFormatter(lambda value, _: f"{round(100 * value, 4):g}%")
    return FuncFormatter(lambda value, _: f"{value:,.10g}")


@styled
def k_curve(tallies: Tallies, outcome: Outcome) -> Figure:
    """Draw the winner's mean score, its spread, the plateau, the best k and the baseline."""
    scores, ks = _winners_scores(tallies, outcome), tallies.plan.ks
    figure = new_figure(f"Mean {score_words(outcome)} by k", _subtitle(outcome, len(scores)))
    means, spread = scores.mean(axis=0), scores.std(axis=0, ddof=min(len(scores) - 1, 1))
    band = np.clip([means - spread, means + spread], *outcome.score.bounds)
    axes = _with_baseline(figure, tallies.plan, outcome, band)
    steps = np.diff(ks) if len(ks) > 1 else np.ones(1)
    before = np.append(min(steps[0], ks[0]), steps)[: len(ks)]
    edges = np.append(ks - before / 2, ks[-1] + steps[-1] / 2)
    for number, (first, last) in enumerate(runs(outcome.plateau, ks)):
        label = None if number else "as good as the best"
        span = edges[ks.index(first)], edges[ks.index(last) + 1]
        axes.axvspan(*span, color="#fff6e3", lw=0, label=label, zorder=0)
    if len(scores) > 1:
        axes.fill_between(ks, *band, color="#cfe1f2", lw=0, label="± 1 standard deviation")
    axes.plot(ks, means, color=BLUE, marker="o" if len(ks) <= 2 * _FEW else "", ms=4, label="mean")
    _mark_best(axes, outcome)
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1.2, handlelength=1.4)
    return figure


@styled
def comparison(tallies: Tallies, outcome: Outcome) -> Figure:
    """Draw each candidate's mean score: a color a variant and distance, a dash for the rest."""
    plan, means = tallies.plan, tallies.scores(outcome.score).mean(axis=0)
    title = f"Mean {score_words(outcome)} of each candidate"
    figure = new_figure(title, "at each k, over the splits", height=4.2 + len(means) // 4 * 0.2)
    axes = _with_baseline(figure, plan, outcome, means)
    searches = dict.fromkeys((each.variant, each.distance) for each in plan.candidates)
    palette = cycle([BLUE, "#1b9e77", "#b04a96", "#a6761d", INK, "#56b4e9"])
    colors = dict(zip(searches, palette, strict=False))
    for candidate, label, line in zip(plan.candidates, candidate_labels(plan), means, strict=True):
        search = (candidate.variant, candidate.distance)
        alike = [each for each in plan.candidates if (each.variant, each.distance) == search]
        style = ["-", "--", ":", "-."][alike.index(candidate) % 4]
        marker = "o" if len(plan.ks) <= 2 * _FEW else ""
        axes.plot(plan.ks, line, color=colors[search], ls=style, marker=marker, ms=3, label=label)
    _mark_best(axes, outcome)
    figure.legend(loc="outside lower center", ncols=4 if len(means) < 4 else 3)
    return figure


@styled
def heatmap(tallies: Tallies, outcome: Outcome) -> Figure:
    """Draw the winner's score on each split at each k, as colored cells."""
    scores, ks, score = _winners_scores(tallies, outcome), tallies.plan.ks, outcome.score
    n_splits, n_ks = scores.shape
    height = min(1.9 + 0.26 * n_splits, 5.2)
    title = f"{capitalized(score_words(outcome))} of each split at each k"
    subtitle = f"{_subtitle(outcome, n_splits)}; k = {outcome.best_k} is outlined"
    figure = new_figure(title, subtitle, height=height)
    axes = figure.subplots()
    colors = "viridis_r" if score.is_loss else "viridis"
    image = axes.imshow(scores, aspect="auto", cmap=colors, interpolation="nearest")
    bar = figure.colorbar(image, format=score_ticks(score), pad=0.02, aspect=4 * height)
    bar.outline.set_visible(False)
    digits = 0 if np.ptp(scores) > 0.05 else 1
    texts = [
        f"{100 * value:.{digits}f}".replace("100.0", "100")
        if score.is_percent
        else amount(value, 3)
        for value in scores.flat
    ]
    if n_splits <= 12 and n_ks * max(*map(len, texts), 4) <= 76:
        for ((split, column), value), text in zip(np.ndenumerate(scores), texts, strict=True):
            is_light = abs(np.interp(value, image.get_clim(), (0, 1)) - score.is_loss) > 0.6
            axes.text(column, split, text, color=INK if is_light else "white", size=7.5, **CENTERED)
    best = ks.index(outcome.best_k)
    axes.axvspan(best - 0.5, best + 0.5, fill=False, color=ORANGE, lw=2, clip_on=False)

    round_ks = MaxNLocator(10, steps=[1, 2, 5, 10], integer=True).tick_values(0, ks[-1])
    ticks = np.arange(n_ks) if n_ks <= _FEW + 4 else np.unique(np.searchsorted(ks, round_ks))
    ticks = ticks[ticks < n_ks]
    axes.set_xticks(ticks, [str(ks[tick]) for tick in ticks], size=10 if n_ks <= _FEW else 8)
    axes.yaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.set(xlabel="k", ylabel="split")
    axes.spines[:].set_visible(False)
    return figure


def _winners_scores(tallies: Tallies, outcome: Outcome) -> np.ndarray:
    return tallies.scores(outcome.score)[:, tallies.plan.candidates.index(outcome.candidate)]


def _subtitle(outcome: Outcome, n_splits: int) -> str:
    return f"{candidate_text(outcome.candidate)}, {count(n_splits, 'split')}"


def _mark_best(axes: Axes, outcome: Outcome) -> None:
    label = f"best: k = {outcome.best_k}, {outcome.score.text(outcome.mean)}"
    axes.plot(outcome.best_k, outcome.mean, "o", ms=10, color=ORANGE, mec="white", label=label)


def _with_baseline(figure: Figure, plan: Plan, outcome: Outcome, values: np.ndarray) -> Axes:
    """Return axes for `values` by k. A baseline that is far off gets a strip past a break."""
    score, baseline = outcome.score, outcome.mean_baseline
    low, high = float(values.min()), float(values.max())
    height = high - low or abs(high) / 50 or 1
    if low - _NEAR * height <= baseline <= high + _NEAR * height:
        axes = strip = lowest = figure.subplots()
        low, high = min(low, baseline), max(high, baseline)
    else:
        order = slice(None, None, 1 if baseline < low else -1)
        pair = figure.subplots(2, sharex=True, height_ratios=[9, 1][order])
        (axes, strip), lowest = pair[order], pair[1]
        strip.set_yticks([baseline], [score.text(baseline)])
        pair[0].spines["bottom"].set_visible(False)
        pair[0].tick_params(bottom=False)
    strip.axhline(baseline, color=MUTED, ls="--", lw=1)
    label = f"{outcome.baseline_words}: {score.text(baseline)}"
    where: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    strip.annotate(
        label,
        (0.99, baseline),
        (0, 3 if score.is_loss or strip is not axes else -11),
        ha="right",
        size=8.5,
        color=MUTED,
        **where,
    )

    margin = (high - low or height) * 0.08
    axes.set(ylabel=score_words(outcome), ylim=(low - margin, high + margin), axisbelow=False)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(score_ticks(score))
    axes.grid(axis="y", color=INK, alpha=0.08)
    axes.margins(x=0.01)
    ks = plan.ks
    lowest.set_xlabel("k, the number of neighbours")
    if ks[-1] > 2 * _FEW and len(set(np.diff(ks))) > 3:  # The steps widen.
        lowest.set_xscale("log")
        ticks = [
            k for power in range(5) for k in np.array([1, 2, 5]) * 10**power if ks[0] <= k <= ks[-1]
        ]
        lowest.set_xticks(ticks, list(map(str, ticks)))
        lowest.xaxis.set_minor_locator(NullLocator())
    elif len(ks) <= _FEW:
        lowest.set_xticks(ks)
    else:
        lowest.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return axes

"""Figures that rank a few things: the variants, and the columns."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin.base.scores import percent
from nearkin.report.style import BLUE, ORANGE, new_figure, shown, styled
from nearkin.report.text import score_words
from nearkin.selection.outcome import Outcome
from nearkin.selection.tallies import BOOSTED_TREND, GUESS, LAST_TIME, TREND

_MOST_COLUMNS = 20
_GRAY = "#b8c2cc"


@styled
def ladder(outcome: Outcome, peers: Mapping[str, float]) -> Figure:
    """Draw what each variant scores at its best k, beside what needs no neighbors."""
    score, words, winner = outcome.score, score_words(outcome), outcome.candidate.rung
    scores = {**outcome.ladder, **peers}
    names, values = list(scores), np.array(list(scores.values()))
    subtitle = f"mean {words} over the splits; {'lower' if score.is_loss else 'higher'} is better"
    figure = new_figure("What the neighbours add", subtitle, height=1.0 + 0.36 * len(names))
    baselines = (GUESS, LAST_TIME, TREND, BOOSTED_TREND, *peers)
    colors = [_GRAY if name in baselines else ORANGE if name == winner else BLUE for name in names]
    # Dots, since bars would have to start at zero, and so hide the step between 94% and 97%.
    axes, reach = figure.subplots(), np.ptp(values) or abs(values[0]) or 1
    axes.scatter(values, range(len(names)), 130, colors, zorder=3)
    for row, value in enumerate(values):
        axes.text(
            value + 0.04 * reach,
            row,
            score.text(value),
            va="center",
            size=9,
            backgroundcolor="white",
        )
    axes.grid(axis="y")
    _name_rows(axes, names, (values.min() - 0.08 * reach, values.max() + 0.2 * reach))
    return figure


@styled
def feature_bars(column_shares: Mapping[str, float], is_learned: bool) -> Figure:
    """Draw each column's share of the distance, largest first."""
    features, shares = list(column_shares), np.array(list(column_shares.values()))
    order = np.argsort(-shares, kind="stable")
    names = shown((features[j] for j in order[:_MOST_COLUMNS]), 32)
    values, colors = list(shares[order[:_MOST_COLUMNS]]), [BLUE] * len(names)
    if len(order) > _MOST_COLUMNS:
        names.append(f"{len(order) - _MOST_COLUMNS:,} others together")
        values.append(shares[order[_MOST_COLUMNS:]].sum())
        colors.append(_GRAY)
    how = (
        "learned from the target"
        if is_learned
        else "set by scaling alone, with no regard to the target"
    )
    title, subtitle = "How much each column counts", f"its share of the distance, {how}"
    figure = new_figure(title, subtitle, height=1.0 + 0.25 * len(names))
    axes = figure.subplots()
    bars = axes.barh(range(len(names)), values, 0.72, color=colors)
    axes.bar_label(bars, list(map(percent, values)), padding=4, size=9)
    _name_rows(axes, names, (0, 1.15 * (max(values) or 1)))
    return figure


def _name_rows(axes: Axes, names: Sequence[str], limits: tuple[float, float]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(xticks=[], xlim=limits, ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)

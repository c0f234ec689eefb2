"""The answer, as text for a terminal."""

import textwrap
from collections.abc import Sequence

import numpy as np

from nearkin.selection.outcome import Outcome, percent, runs_text
from nearkin.selection.plan import Plan
from nearkin.selection.scores import SCORE_WORDS

_MOST_KS = 20


def wrapped(text: str, first: str = "") -> str:
    return textwrap.fill(
        text, 96, initial_indent=first, subsequent_indent=" " * len(first), break_on_hyphens=False
    )


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Return rows of cells as left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def answer_rows(outcome: Outcome, plan: Plan) -> list[tuple[str, str]]:
    low, high = map(percent, outcome.interval)
    return [
        ("best k", f"{outcome.best_k} ({outcome.distance} distance, {outcome.weights} weights)"),
        (SCORE_WORDS[outcome.score], f"{percent(outcome.mean)}, the mean over the splits"),
        ("plateau", f"k = {runs_text(outcome.plateau, plan.ks)} cannot be told from the best"),
        ("estimate", f"{percent(outcome.estimate)} on new rows (95% interval {low} to {high})"),
        ("baseline", f"{percent(outcome.baseline)} by always guessing the commonest class"),
    ]


def check_lines(checks: Sequence[str]) -> list[str]:
    return [wrapped(check, "Check: ") for check in checks]


def sweep_text(outcome: Outcome, plan: Plan, means: np.ndarray, checks: Sequence[str]) -> str:
    """Return a compact table of `means` (n_settings, n_ks), the answer, and the checks."""
    setting, best = outcome.position(plan)
    shown = np.linspace(0, len(plan.ks) - 1, min(len(plan.ks), _MOST_KS)).round().astype(int)
    names = [" ".join(pair) for pair in plan.settings]
    rows = [["k", *(names if len(names) > 1 else [SCORE_WORDS[outcome.score]])]]
    for column in sorted({*shown, best}):
        cells = [f"{mean:.4f}" for mean in means[:, column]]
        if plan.ks[column] in outcome.plateau:
            cells[setting] += " best" if column == best else " plateau"
        rows.append([str(plan.ks[column]), *cells])
    parts = [aligned(rows), aligned(answer_rows(outcome, plan)), *check_lines(checks)]
    return "\n\n".join(parts)

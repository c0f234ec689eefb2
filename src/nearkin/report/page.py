"""The report as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nearkin.base.atomic import write_bytes, write_text
from nearkin.base.version import __version__
from nearkin.data.table import Table
from nearkin.evaluation.findings import Findings, class_scores
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Params
from nearkin.report import text
from nearkin.report.style import png
from nearkin.report.templates import TEMPLATES
from nearkin.selection.choose import pick
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.tallies import Tallies

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Longer tables are cut to this, and point to the file that has the rest.
_MOST_ROWS = 100


@dataclass(frozen=True)
class Run:
    """Everything that the page tells of."""

    params: Params
    table: Table
    tallies: Tallies
    outcome: Outcome
    findings: Findings
    test: Mapping[str, Any] | None


def write_report(run: Run, path: Path) -> None:
    """Write the page, and beside it the figures that every run has."""
    from nearkin.report.figures import draw_figures

    figures = draw_figures(run.table, run.tallies, run.outcome, run.findings)
    for name in figures.keys() - {"comparison"}:
        write_bytes(figures[name], path.with_name(f"{name}.png"))
    write_text(report_html(run, figures), path)


def report_html(run: Run, figures: Mapping[str, bytes]) -> str:
    plan, score = run.tallies.plan, run.outcome.score
    means = run.tallies.scores(score).mean(axis=0)
    best_ks = pick(score.merit(means)[:, None])[1]
    scores = class_scores(run.findings.best_confusion)
    by_class = [
        {"name": name} | {key: column[label] for key, column in scores.items()}
        for label, name in enumerate(run.findings.classes)
    ]
    if len(by_class) > _MOST_ROWS:
        by_class = sorted(by_class, key=lambda row: row["F1"])[:_MOST_ROWS]
    return TEMPLATES.get_template("page.html").render(
        **vars(run),
        text=text,
        plan=plan,
        figures=figures,
        version=__version__,
        words=text.score_words(run.outcome),
        scored=score.text,
        variant=VARIANTS[run.outcome.candidate.variant],
        contenders=[
            (candidate, plan.ks[k], own[k])
            for candidate, k, own in zip(plan.candidates, best_ks, means, strict=True)
        ],
        by_class=by_class,
        most_rows=_MOST_ROWS,
    )


def notebook_html(
    outcome: Outcome, plan: Plan, notes: Sequence[str], checks: Sequence[str], curve: Figure
) -> str:
    return TEMPLATES.get_template("notebook.html").render(
        text=text, outcome=outcome, plan=plan, notes=notes, checks=checks, curve=png(curve)
    )

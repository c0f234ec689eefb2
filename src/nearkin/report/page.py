"""The report as one HTML page, with no scripts and nothing to fetch."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from nearkin import __version__
from nearkin.errors import count
from nearkin.params.sections import Params
from nearkin.report.findings import Findings
from nearkin.report.style import png
from nearkin.report.text import answer_rows
from nearkin.selection.choose import pick
from nearkin.selection.outcome import Outcome, percent, runs_text
from nearkin.selection.plan import Plan
from nearkin.selection.scores import SCORE_WORDS, class_scores
from nearkin.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Longer tables are cut to this, and point to the file that has the rest.
_MOST_ROWS = 100

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("nearkin.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    percent=percent,
    count=count,
    png=lambda image: "data:image/png;base64," + base64.b64encode(image).decode(),
    as_yaml=lambda value: json.dumps(value, ensure_ascii=False),
)


@dataclass(frozen=True)
class Run:
    """Everything that the page tells of."""

    params: Params
    table: Table
    plan: Plan
    outcome: Outcome
    means: np.ndarray  # (n_settings, n_ks)
    findings: Findings
    test: Mapping[str, Any] | None


def report_html(run: Run, figures: Mapping[str, bytes]) -> str:
    plan, outcome = run.plan, run.outcome
    best_ks = [int(pick(means[None])[1]) for means in run.means]
    scores = class_scores(run.findings.best_confusion)
    by_class = [
        {"name": name} | {key: column[label] for key, column in scores.items()}
        for label, name in enumerate(run.table.classes)
    ]
    if len(by_class) > _MOST_ROWS:
        by_class = sorted(by_class, key=lambda row: row["F1"])[:_MOST_ROWS]
    return _TEMPLATES.get_template("page.html").render(
        **vars(run),
        figures=figures,
        version=__version__,
        words=SCORE_WORDS[outcome.score],
        plateau=runs_text(outcome.plateau, plan.ks),
        contenders=[
            (*setting, plan.ks[k], means[k])
            for setting, k, means in zip(plan.settings, best_ks, run.means, strict=True)
        ],
        by_class=by_class,
        most_rows=_MOST_ROWS,
    )


def notebook_html(outcome: Outcome, plan: Plan, checks: Sequence[str], curve: "Figure") -> str:
    return _TEMPLATES.get_template("notebook.html").render(
        outcome=outcome, answer=answer_rows(outcome, plan), checks=checks, curve=png(curve)
    )

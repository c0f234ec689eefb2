"""Fit the winner on all the rows, and look closely at what it did in validation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.evaluation.by_row import hard_rows, validation_table
from nearkin.evaluation.charts import charts, top_sentence
from nearkin.evaluation.checks import run_checks
from nearkin.evaluation.findings import Findings
from nearkin.evaluation.portrait import portray
from nearkin.evaluation.validation import Swept, Validation
from nearkin.model.model import Model, Source, with_fills
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import Candidate
from nearkin.selection.draw import split_choice
from nearkin.selection.outcome import Outcome
from nearkin.tables.table import Table


class Evaluation(NamedTuple):
    model: Model
    findings: Findings
    by_row: dict[str, np.ndarray]


def final_model(
    swept: Swept,
    candidate: Candidate,
    validation: Validation,
    source: Source,
    complete: np.ndarray | None = None,
) -> Model:
    settings, threads = swept.plan.model_settings(candidate, validation.k), Threads(swept.n_jobs)
    model = Model.fit(swept.dataset, settings, source, threads, complete)
    return replace(model, conformal=validation.conformal(), calibration=validation.calibration)


def evaluate(
    swept: Swept,
    outcome: Outcome,
    table: Table,
    fills: np.ndarray,
    scaled: np.ndarray,
    fixed_k: int,
) -> Evaluation:
    """`fills` are for the table's gaps, and `scaled` is its rows as the scale stage left them."""
    fixed_k = min(fixed_k, int(swept.splits.n_training.min()))
    best, fixed = swept.validations(outcome.candidate, [outcome.best_k, fixed_k])
    complete = with_fills(table.values, fills)
    model = final_model(swept, outcome.candidate, best, Source.of(table), complete)
    findings = Findings(
        fixed_k=fixed_k,
        classes=list(best.target.as_classes(np.zeros(0)).names),
        split_choice=split_choice(swept.dataset),
        top_sentence=top_sentence(best),
        checks=run_checks(swept, outcome),
        hard_rows=hard_rows(best, model),
        charts=charts(best),
        fixed_confusion=fixed.confusion(),
        best_confusion=best.confusion(),
        importances=model.importances,
        portrait=portray(model, scaled),
    )
    return Evaluation(model, findings, validation_table(swept, outcome.candidate, best, model))

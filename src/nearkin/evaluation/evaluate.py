"""Look closely at what the winner did in validation."""

from typing import NamedTuple

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.table import Cells
from nearkin.evaluation.by_row import hard_rows, validation_table
from nearkin.evaluation.checks import run_checks
from nearkin.evaluation.decisions import cutoff_records, records_by
from nearkin.evaluation.examples import effects, worked_example
from nearkin.evaluation.findings import Findings
from nearkin.evaluation.peers import peer_scores
from nearkin.evaluation.plot_sample import draw_plot_sample
from nearkin.evaluation.validation import validate
from nearkin.explanation.background import draw_background
from nearkin.geometry.scale import Scaler
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import EvaluateParams
from nearkin.selection.outcome import Outcome
from nearkin.selection.setup import SweepSetup
from nearkin.selection.trial import Trial
from nearkin.splits.notes import split_choice


class Evaluation(NamedTuple):
    model: Model
    findings: Findings
    by_row: dict[str, np.ndarray]


def evaluate(
    setup: SweepSetup,
    kept: Predictions | None,
    outcome: Outcome,
    trials: list[Trial],
    model: Model,
    scaler: Scaler,
    params: EvaluateParams,
    by: Cells,
) -> Evaluation:
    """`model` is the winner, fitted on all the rows, and `kept` is what the sweep kept.

    `by` is the columns that the params ask for scores by.
    """
    peers = peer_scores(setup, outcome.score, params.compare)
    fixed_k = min(params.fixed_k, int(setup.splits.n_training.min()))
    best, fixed = validate(setup, outcome.candidate, [outcome.best_k, fixed_k], kept)
    model = best.finished(model, trials)
    background = draw_background(model, Threads())
    findings = Findings(
        fixed_k=fixed_k,
        classes=list(best.target.classes.names),
        split_choice=split_choice(setup.dataset),
        top_sentence=best.top_sentence(),
        checks=run_checks(setup, outcome),
        hard_rows=hard_rows(best, model),
        charts=best.charts(),
        fixed_confusion=fixed.confusion(),
        best_confusion=best.confusion(),
        column_shares=model.column_shares,
        plot_sample=draw_plot_sample(model, scaler),
        effects=effects(model, background),
        example=worked_example(model, background),
        sought=best.target.classes.names[best.target.classes.positive],
        cutoffs=cutoff_records(best, model),
        by_value=records_by(best, model, outcome.score, by),
        peers=peers,
    )
    return Evaluation(model, findings, validation_table(setup, outcome.candidate, best, model))

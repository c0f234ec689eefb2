"""Fit and save the final model, and look at the mistakes made in validation."""

from nearkin.base.errors import check_lines, tell
from nearkin.evaluation.evaluate import evaluate
from nearkin.pipeline.paths import OUTCOME
from nearkin.pipeline.results import read_swept, write_evaluation
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_fills, read_loaded, read_scaled
from nearkin.selection.outcome import Outcome

with stage_params("evaluate", "sweep.class_weight") as params:
    table, outcome = read_loaded(), Outcome.read(OUTCOME)
    swept = read_swept(table, params.sweep.class_weight)
    found = evaluate(swept, outcome, table, read_fills(), read_scaled(), params.evaluate.fixed_k)
    write_evaluation(found)
    tell(*check_lines(found.findings.checks))

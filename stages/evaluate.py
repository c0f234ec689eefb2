"""Fit and save the final model, and look at the mistakes made in validation."""

from nearkin.base.errors import check_lines, tell
from nearkin.columns.shown import training_cells
from nearkin.data.dataset import Dataset
from nearkin.evaluation.evaluate import evaluate
from nearkin.model.model import Model, Source, with_fills
from nearkin.neighbors.threads import Threads
from nearkin.pipeline.paths import OUTCOME, TALLIES, TRIALS
from nearkin.pipeline.results import write_evaluation
from nearkin.pipeline.scalers import read_scaler, read_split_factors
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_fills, read_kept, read_splits
from nearkin.pipeline.tables import read_encoded_table
from nearkin.selection.outcome import Outcome
from nearkin.selection.setup import SweepSetup
from nearkin.selection.tallies import Tallies
from nearkin.selection.trial import read_trials

with stage_params("evaluate", "load", "split.group", "split.time", "sweep.class_weight") as params:
    table, scaler, outcome = read_encoded_table(), read_scaler(), Outcome.read(OUTCOME)
    dataset = Dataset.of(table).with_costs(params.sweep.class_weight)
    plan = Tallies.read(TALLIES).plan

    settings = plan.model_settings(outcome.candidate, outcome.best_k)
    complete = with_fills(dataset.values, read_fills())
    shown, by = training_cells(params, table.positions)
    source = Source.of(table, shown)
    model = Model.fit(dataset, settings, source, Threads(), scaler.factors, complete)

    setup = SweepSetup(dataset, read_splits(), read_split_factors(), plan)
    kept, trials = read_kept(), read_trials(TRIALS)
    found = evaluate(setup, kept, outcome, trials, model, scaler, params.evaluate, by)
    write_evaluation(found, outcome)
    tell(*check_lines(found.findings.checks))

"""Fit and save the final model, and look at the mistakes made in validation."""

import numpy as np

from nearkin.archive import read_arrays
from nearkin.errors import tell
from nearkin.features.dataset import Dataset
from nearkin.files import read_json
from nearkin.model.file import save_model
from nearkin.model.model import Model, Source, with_fills
from nearkin.pipeline import paths
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_factors, read_table
from nearkin.report.evaluate import evaluate
from nearkin.report.text import check_lines
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.scores import class_scores, confusion_cells
from nearkin.selection.splits import Splits
from nearkin.tables.csv_rows import write_columns

with stage_params("evaluate", "sweep", "scale", "impute") as params:
    table, plan, outcome = read_table(), Plan.of(params), Outcome(**read_json(paths.OUTCOME))
    settings = plan.model_settings(outcome.best_k, outcome.distance, outcome.weights)
    complete = with_fills(table.values, read_arrays(paths.FILLS)["fills"])
    model = Model(Dataset.of(table), settings, Source.of(table), read_factors(), complete)
    save_model(model, paths.MODEL)

    scaled, splits = read_arrays(paths.ENCODED)["scaled"], Splits(**read_arrays(paths.SPLITS))
    winners = read_arrays(paths.PREDICTIONS)["winners"]
    findings = evaluate(model, scaled, splits, plan, winners, outcome, params.evaluate.fixed_k)
    findings.write(paths.FINDINGS)
    classes, confusion = np.array(table.classes, object), findings.best_confusion
    write_columns({"class": classes} | class_scores(confusion), paths.CLASS_SCORES)
    write_columns(confusion_cells(confusion, classes), paths.CONFUSION)
    tell(*check_lines(findings.checks))

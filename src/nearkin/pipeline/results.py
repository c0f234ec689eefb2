"""Gather a finished sweep for the evaluate stage, and write what that stage finds."""

from typing import Any

from nearkin.evaluation import outputs
from nearkin.evaluation.evaluate import Evaluation
from nearkin.evaluation.validation import Swept
from nearkin.features.dataset import Dataset
from nearkin.model.file import save_model
from nearkin.pipeline import paths
from nearkin.pipeline.store import read_kept
from nearkin.selection.plan import with_costs
from nearkin.selection.splits import Splits
from nearkin.selection.tallies import Tallies
from nearkin.tables.table import Table
from nearkin.tables.write import write_columns


def read_swept(table: Table, class_weight: Any) -> Swept:
    dataset, plan = with_costs(Dataset.of(table), class_weight), Tallies.read(paths.TALLIES).plan
    return Swept(dataset, Splits.read(paths.SPLITS), plan, read_kept())


def write_evaluation(evaluation: Evaluation) -> None:
    model, findings, by_row = evaluation
    save_model(model, paths.MODEL)
    findings.write(paths.FINDINGS)
    write_columns(by_row, paths.VALIDATION)
    write_columns(outputs.class_table(findings), paths.CLASS_SCORES)
    write_columns(outputs.confusion_table(findings), paths.CONFUSION)
    write_columns(outputs.feature_table(findings, model.dataset.features), paths.FEATURES)
    write_columns(outputs.chart_table(findings), paths.CHARTS)

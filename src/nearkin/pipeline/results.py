"""Write what the evaluate stage finds."""

from nearkin.evaluation import outputs
from nearkin.evaluation.evaluate import Evaluation
from nearkin.files.write import write_columns
from nearkin.model.file import save_model
from nearkin.pipeline import paths
from nearkin.selection.outcome import Outcome


def write_evaluation(evaluation: Evaluation, outcome: Outcome) -> None:
    model, findings, by_row = evaluation
    scores = outcome.ladder | findings.peers
    means = [{"model": name, outcome.score_name: mean} for name, mean in scores.items()]
    save_model(model, paths.MODEL)
    findings.write(paths.FINDINGS)
    write_columns(by_row, paths.VALIDATION)
    write_columns(outputs.class_table(findings), paths.CLASS_SCORES)
    write_columns(outputs.confusion_table(findings), paths.CONFUSION)
    write_columns(outputs.feature_table(findings), paths.FEATURES)
    write_columns(outputs.chart_table(findings), paths.CHARTS)
    write_columns(outputs.records_table(findings.cutoffs, ["cutoff"]), paths.CUTOFFS)
    write_columns(outputs.records_table(findings.by_value, ["column", "value"]), paths.BY_VALUE)
    write_columns(outputs.records_table(means, []), paths.MODELS)

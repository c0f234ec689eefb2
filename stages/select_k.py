"""Pick k from the mean scores, and estimate how well it will do on new rows."""

from nearkin.base.files import write_json
from nearkin.pipeline.paths import K_CURVE, OUTCOME, SPLITS, SUMMARY, TALLIES
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_encoded
from nearkin.selection.conclude import conclude
from nearkin.selection.splits import Splits
from nearkin.selection.tallies import Tallies
from nearkin.tables.write import write_columns

with stage_params("select_k", "sweep.class_weight") as params:
    dataset, tallies = read_encoded(params.sweep.class_weight), Tallies.read(TALLIES)
    outcome = conclude(dataset, Splits.read(SPLITS), tallies, params.select_k)
    outcome.write(OUTCOME)
    write_json(outcome.summary(), SUMMARY)
    write_columns(outcome.curve(tallies), K_CURVE)

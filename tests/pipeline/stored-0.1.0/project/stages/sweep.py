"""Score every k on every split."""

from nearkin.archive import read_arrays, write_archive
from nearkin.pipeline.paths import PREDICTIONS, SPLITS, SWEEP_SCORES, TALLIES
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_encoded
from nearkin.selection.plan import Plan
from nearkin.selection.scores import score_table
from nearkin.selection.splits import Splits
from nearkin.selection.sweep import sweep, tally_by_bundle, tally_by_split
from nearkin.tables.csv_rows import write_columns

with stage_params("sweep", "scale", "impute") as params:
    dataset, splits, plan = read_encoded(), Splits(**read_arrays(SPLITS)), Plan.of(params)
    winners = sweep(dataset, splits, plan)
    by_split = tally_by_split(dataset, splits, winners)
    write_archive(PREDICTIONS, winners=winners)
    write_archive(TALLIES, by_split=by_split, by_bundle=tally_by_bundle(dataset, splits, winners))
    write_columns(score_table(by_split, plan), SWEEP_SCORES)

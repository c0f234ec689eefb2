"""Score every k on every split."""

from nearkin.pipeline.paths import SPLITS, SWEEP_SCORES, TALLIES
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_encoded, write_kept
from nearkin.selection.plan import make_plan
from nearkin.selection.splits import Splits
from nearkin.selection.sweep import sweep
from nearkin.tables.write import write_columns

with stage_params("sweep", "scale", "impute") as params:
    dataset, splits = read_encoded(params.sweep.class_weight), Splits.read(SPLITS)
    tallies, kept = sweep(dataset, splits, make_plan(dataset, splits, params), keep=True)
    tallies.write(TALLIES)
    write_kept(kept)
    write_columns(tallies.table(), SWEEP_SCORES)

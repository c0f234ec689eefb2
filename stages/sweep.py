"""Score every k on every split."""

from nearkin.files.write import write_columns
from nearkin.pipeline.paths import SWEEP_SCORES, TALLIES
from nearkin.pipeline.scalers import read_split_factors
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_splits, write_kept
from nearkin.pipeline.tables import read_encoded
from nearkin.selection.plan import make_plan
from nearkin.selection.setup import SweepSetup
from nearkin.selection.sweep import sweep

with stage_params("sweep", "scale", "impute") as params:
    dataset, splits = read_encoded().with_costs(params.sweep.class_weight), read_splits()
    plan = make_plan(dataset, splits, params)
    tallies, kept = sweep(SweepSetup(dataset, splits, read_split_factors(), plan), keep=True)
    tallies.write(TALLIES)
    write_kept(kept)
    write_columns(tallies.table(), SWEEP_SCORES)

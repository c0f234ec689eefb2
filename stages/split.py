"""Draw the splits: which rows train, and which validate."""

from nearkin.base.atomic import write_json
from nearkin.base.errors import tell
from nearkin.pipeline.paths import NEEDED
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import write_splits
from nearkin.pipeline.tables import read_loaded
from nearkin.selection.plan import tallies_for
from nearkin.splits.draw import splits_for
from nearkin.splits.notes import split_notes

with stage_params("split", "sweep.variants", "select_k.score") as params:
    dataset = read_loaded().dataset()
    splits = splits_for(dataset, params)
    write_splits(splits)
    # Through this file, a new score reruns the sweep only if it needs other tallies.
    write_json(tallies_for(dataset.target, params.select_k.score), NEEDED)
    tell(*split_notes(dataset, splits))

"""Draw the splits: which rows train, and which validate."""

from nearkin.base.errors import tell
from nearkin.base.files import write_json
from nearkin.pipeline.paths import NEEDED, SPLITS
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_encoded
from nearkin.selection.draw import split_notes, splits_for
from nearkin.selection.plan import tallies_for

with stage_params("split", "sweep.variants", "select_k.score") as params:
    dataset = read_encoded()
    splits = splits_for(dataset, params)
    splits.write(SPLITS)
    # Through this file, a new score reruns the sweep only if it needs other tallies.
    write_json(tallies_for(dataset.target, params.select_k.score), NEEDED)
    tell(*split_notes(dataset, splits))

"""Draw the splits: which rows train, and which validate."""

from nearkin.archive import write_archive
from nearkin.errors import tell
from nearkin.pipeline.paths import SPLITS
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_encoded
from nearkin.selection.splits import draw_splits, split_notes

with stage_params("split") as params:
    dataset = read_encoded()
    splits = draw_splits(dataset, params.split)
    write_archive(SPLITS, train=splits.train, validate=splits.validate, groups=splits.groups)
    tell(*split_notes(dataset, splits))

"""Keep only numbers: labels as the codes 1, 2, 3, ... in sorted order, and categories as codes."""

from nearkin.archive import read_arrays
from nearkin.features.dataset import Dataset
from nearkin.pipeline.paths import SCALED
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_table, write_encoded

with stage_params():
    write_encoded(Dataset.of(read_table()), read_arrays(SCALED)["scaled"])

"""Keep only numbers: classes as the codes 1, 2, 3, ... in sorted order, and categories as codes."""

from nearkin.features.dataset import Dataset
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_loaded, read_scaled, write_encoded

with stage_params():
    write_encoded(Dataset.of(read_loaded()), read_scaled())

"""Fill the gaps from the nearest rows, for the final model. The sweep refits this in each split."""

import numpy as np

from nearkin.archive import write_archive
from nearkin.errors import tell
from nearkin.model.fill import write_filled
from nearkin.pipeline.paths import FILLS, IMPUTED
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_factors, read_table
from nearkin.tables.load import read_source

with stage_params("load", "split.group", "impute") as params:
    table, sheet = read_table(), read_source(params.load, params.split.group)
    filled, notes = write_filled(sheet, table, read_factors(), params.impute.k, IMPUTED)
    write_archive(FILLS, fills=filled[np.isnan(table.values)])
    tell(*notes)

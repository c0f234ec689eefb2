"""Fill the gaps from the nearest rows, for the final model. The sweep refits this in each split."""

from nearkin.base.errors import tell
from nearkin.model.fill import write_filled
from nearkin.pipeline.paths import IMPUTED
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_factors, read_loaded, write_fills
from nearkin.tables.load import read_source

with stage_params("load", "split.group", "split.time", "impute") as params:
    table, sheet = read_loaded(), read_source(params.load, params.split)
    filled, notes = write_filled(sheet, table, read_factors(), params.impute.k, IMPUTED)
    write_fills(table, filled)
    tell(*notes)

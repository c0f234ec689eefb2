"""Fill missing values from the nearest rows. The sweep does this again inside each split."""

from nearkin.base.errors import tell
from nearkin.columns.fill import write_filled
from nearkin.columns.load import read_source
from nearkin.pipeline.paths import IMPUTED
from nearkin.pipeline.scalers import read_scaler
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import write_fills
from nearkin.pipeline.tables import read_encoded_table

with stage_params("load", "split.group", "split.time", "impute") as params:
    table, sheet = read_encoded_table(), read_source(params.load, params.split)
    filled, notes = write_filled(sheet, table, read_scaler().factors, params.impute.k, IMPUTED)
    write_fills(table, filled)
    tell(*notes)

"""Read the table, and decide what each column is."""

from nearkin.base.errors import tell
from nearkin.columns.load import load_table
from nearkin.files.write import write_columns
from nearkin.pipeline.paths import COLUMNS
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.tables import write_loaded

with stage_params("load", "split.group", "split.time", "sweep.variants") as params:
    table = load_table(params.load, params.split, params.sweep.may_learn)
    write_loaded(table)
    write_columns(table.account(), COLUMNS)
    tell(f"Read {table.description}.", *table.notes)

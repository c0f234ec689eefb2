"""Read the table, and decide what each column is."""

from dataclasses import astuple

from nearkin.errors import tell
from nearkin.pipeline.paths import COLUMNS
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import write_table
from nearkin.tables.csv_rows import write_rows
from nearkin.tables.load import load_table

with stage_params("load", "split.group") as params:
    table = load_table(params.load, params.split.group)
    write_table(table)
    write_rows(["column", "role", "reason", "gaps"], map(astuple, table.columns), COLUMNS)
    tell(f"Read {table.description}.", *table.notes)

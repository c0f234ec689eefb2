"""`nearkin impute`."""

from pathlib import Path

from nearkin.base.errors import tell
from nearkin.base.progress import Progress
from nearkin.cli.overwrite import refuse_to_overwrite
from nearkin.columns.fill import write_filled
from nearkin.columns.load import read_source, table_from_sheet
from nearkin.geometry.scale import fit_scaler
from nearkin.params.keys import Key, Settings
from nearkin.params.validate import params_from


def run_impute(file: Path, settings: Settings, out: Path | None) -> None:
    params = params_from(settings | {Key.PATH: str(file)})
    refuse_to_overwrite(out)
    sheet = read_source(params.load)
    with Progress("Reading the columns"):
        table = table_from_sheet(sheet, params.load, None, learns=False, labeled=False)
    factors = fit_scaler(table.values, table.features, params.scale.method).factors
    _, notes = write_filled(sheet, table, factors, params.impute.k, out)
    tell(*table.notes, *notes)

"""`nearkin impute`."""

from pathlib import Path

from nearkin.base.errors import tell
from nearkin.cli.options import Arguments, refuse_to_overwrite, with_option_names
from nearkin.features.scale import fit_factors
from nearkin.model.fill import write_filled
from nearkin.params.validate import params_from_arguments
from nearkin.tables.load import read_source, table_from_sheet


def run_impute(arguments: Arguments, out: Path | None) -> None:
    params = params_from_arguments(arguments)
    refuse_to_overwrite(out)
    sheet = read_source(params.load)
    table = table_from_sheet(sheet, params.load, labeled=False)
    factors = fit_factors(table.values, table.features, params.scale.method)
    _, notes = write_filled(sheet, table, factors, params.impute.k, out)
    tell(*map(with_option_names, table.notes), *notes)

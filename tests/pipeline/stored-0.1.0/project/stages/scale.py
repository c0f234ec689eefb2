"""Scale every row, for the final model and the figures. The sweep refits this in each split."""

from nearkin.archive import write_archive
from nearkin.features.scale import fit_factors, fit_offsets
from nearkin.files import write_json
from nearkin.pipeline.paths import SCALED, SCALER
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_table

with stage_params("scale") as params:
    table, method = read_table(), params.scale.method
    offsets = fit_offsets(table.values, table.features, method)
    factors = fit_factors(table.values, table.features, method)
    write_archive(SCALED, scaled=(table.values - offsets) * factors)
    columns = {
        feature.name: {"offset": offset, "factor": factor}
        for feature, offset, factor in zip(table.features, offsets, factors, strict=True)
    }
    write_json({"method": method, "columns": columns}, SCALER)

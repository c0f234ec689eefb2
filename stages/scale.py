"""Scale every row, for the final model and the figures. The sweep refits this in each split."""

from nearkin.features.scale import fit_scaler
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_loaded, write_scaled

with stage_params("scale") as params:
    table = read_loaded()
    scaler = fit_scaler(table.values, table.features, params.scale.method)
    write_scaled(table, scaler)

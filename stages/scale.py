"""Put every column on one scale: subtract its minimum, and divide by its range."""

from nearkin.base.arrays import extremes
from nearkin.geometry.scale import make_scaler
from nearkin.geometry.scale_splits import split_factors, training_extremes
from nearkin.pipeline.scalers import write_scalers
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_splits
from nearkin.pipeline.tables import read_loaded

with stage_params("scale") as params:
    dataset, splits, method = read_loaded().dataset(), read_splits(), params.scale.method

    # Each split is scaled by its own training rows, so nothing leaks from the rows that it hides.
    minimum, maximum = training_extremes(dataset, splits)
    value_range = maximum - minimum
    by_split = split_factors(dataset, splits, method, value_range)

    # The final model is scaled by all the rows.
    minimum, maximum = extremes(dataset.values)
    value_range = maximum - minimum
    scaler = make_scaler(dataset.values, dataset.features, method, minimum, value_range)

    write_scalers(dataset.features, scaler, by_split)

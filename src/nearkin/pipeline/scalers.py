"""Write and read back what the scale stage fits."""

from collections.abc import Sequence

import numpy as np

from nearkin.base.archive import read_arrays, write_archive
from nearkin.base.atomic import read_json, write_json
from nearkin.data.feature import Feature
from nearkin.geometry.scale import Scaler
from nearkin.pipeline import paths


def write_scalers(features: Sequence[Feature], scaler: Scaler, by_split: np.ndarray) -> None:
    write_archive(paths.FACTORS, factors=by_split)
    columns = {
        feature.name: {"offset": offset, "factor": factor}
        for feature, offset, factor in zip(features, scaler.offsets, scaler.factors, strict=True)
    }
    write_json({"method": scaler.method, "columns": columns}, paths.SCALER)


def read_scaler() -> Scaler:
    content = read_json(paths.SCALER)
    offsets, factors = zip(
        *((c["offset"], c["factor"]) for c in content["columns"].values()), strict=True
    )
    return Scaler(content["method"], np.array(offsets), np.array(factors))


def read_split_factors() -> np.ndarray:
    return read_arrays(paths.FACTORS)["factors"]

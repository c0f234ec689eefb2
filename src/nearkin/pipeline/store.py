"""Write and read back what one stage hands to the next."""

from dataclasses import asdict
from typing import Any

import numpy as np

from nearkin.archive import read_archive, read_arrays, write_archive
from nearkin.features.dataset import Dataset
from nearkin.files import read_json, write_json
from nearkin.pipeline.paths import ENCODED, MAPPING, SCALER, TABLE
from nearkin.tables.feature import Feature, Reading
from nearkin.tables.table import ColumnNote, Table


def write_table(table: Table) -> None:
    arrays = {name: part for name, part in vars(table).items() if isinstance(part, np.ndarray)}
    header = {name: part for name, part in vars(table).items() if name not in arrays}
    header["features"] = list(map(Feature.to_json, table.features))
    header["reading"] = table.reading.to_json()
    header["columns"] = list(map(asdict, table.columns))
    write_archive(TABLE, header, **arrays)


def read_table() -> Table:
    header, arrays = read_archive(TABLE)
    header["reading"] = reading = Reading.from_json(header["reading"])
    header["features"] = reading.applied_to(_features(header["features"]))
    header["columns"] = [ColumnNote(**column) for column in header["columns"]]
    return Table(**_frozen(header | arrays))


def read_factors() -> np.ndarray:
    return np.array([column["factor"] for column in read_json(SCALER)["columns"].values()])


def write_encoded(dataset: Dataset, scaled: np.ndarray) -> None:
    """Write the table with its labels as the codes 1, 2, 3, ..., and what the codes stand for."""
    arrays = {"values": dataset.values, "labels": dataset.labels + 1, "groups": dataset.groups}
    write_archive(ENCODED, scaled=scaled, **arrays)
    classes = {name: code for code, name in enumerate(dataset.classes, start=1)}
    features = list(map(Feature.to_json, dataset.features))
    write_json({"classes": classes, "features": features}, MAPPING)


def read_encoded() -> Dataset:
    arrays = read_arrays(ENCODED)
    mapping = read_json(MAPPING)
    features, classes = _features(mapping["features"]), tuple(mapping["classes"])
    return Dataset(features, arrays["values"], classes, arrays["labels"] - 1, arrays.get("groups"))


def _features(records: list[dict[str, Any]]) -> tuple[Feature, ...]:
    return tuple(Feature(**_frozen(record)) for record in records)


def _frozen(record: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(part) if isinstance(part, list) else part for key, part in record.items()}

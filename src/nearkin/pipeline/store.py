"""Write and read back what one stage hands to the next."""

from dataclasses import asdict
from typing import Any

import numpy as np

from nearkin.base.archive import read_archive, read_arrays, write_archive
from nearkin.base.files import read_json, write_json
from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.features.scale import Scaler
from nearkin.params.sections import Params
from nearkin.pipeline import paths
from nearkin.tables.feature import Feature, Reading
from nearkin.tables.links import Link
from nearkin.tables.table import ColumnNote, Table
from nearkin.tables.target import Classes, target_from_json

_LINKS = ("group", "time")


def write_table(table: Table) -> None:
    assert table.labels
    arrays = {name: part for name, part in vars(table).items() if isinstance(part, np.ndarray)}
    links, codes = _links_apart(table)
    header = {name: part for name, part in vars(table).items() if name not in arrays} | links
    header["features"] = list(map(Feature.to_json, table.features))
    header["reading"], header["labels"] = table.reading.to_json(), table.labels.to_json()
    header["columns"] = list(map(asdict, table.columns))
    write_archive(paths.TABLE, header, **arrays, **codes, labels=table.labels.values)


def read_loaded() -> Table:
    header, arrays = read_archive(paths.TABLE)
    header["reading"] = reading = Reading.from_json(header["reading"])
    header["features"] = reading.applied_to(_features(header["features"]))
    header["columns"] = [ColumnNote(**column) for column in header["columns"]]
    header["labels"] = target_from_json(header["labels"], arrays.pop("labels"))
    header |= _links_together(header, arrays)
    return Table(**_frozen(header | arrays))


def write_scaled(table: Table, scaler: Scaler) -> None:
    method, offsets, factors = scaler
    write_archive(paths.SCALED, scaled=(table.values - offsets) * factors)
    columns = {
        feature.name: {"offset": offset, "factor": factor}
        for feature, offset, factor in zip(table.features, offsets, factors, strict=True)
    }
    write_json({"method": method, "columns": columns}, paths.SCALER)


def read_scaled() -> np.ndarray:
    return read_arrays(paths.SCALED)["scaled"]


def read_factors() -> np.ndarray:
    return np.array([column["factor"] for column in read_json(paths.SCALER)["columns"].values()])


def write_encoded(dataset: Dataset, scaled: np.ndarray) -> None:
    """Write the table with any classes as the codes 1, 2, 3, ..., and what the codes stand for."""
    target, (links, codes) = dataset.target, _links_apart(dataset)
    names = target.names if isinstance(target, Classes) else ()
    labels = target.values + 1 if names else target.values
    header = {"target": target.to_json(), **links}
    write_archive(
        paths.ENCODED, header, values=dataset.values, scaled=scaled, labels=labels, **codes
    )
    classes = {name: code for code, name in enumerate(names, start=1)}
    features = list(map(Feature.to_json, dataset.features))
    write_json({"classes": classes, "features": features}, paths.MAPPING)


def read_encoded(class_weight: Any = None) -> Dataset:
    """Return the dataset, with the costs that `class_weight` gives, if any."""
    (header, arrays), mapping = (
        read_archive(paths.ENCODED, without="scaled"),
        read_json(paths.MAPPING),
    )
    labels = arrays["labels"] - 1 if mapping["classes"] else arrays["labels"]
    target = target_from_json(header["target"], labels).with_class_weight(class_weight)
    links = _links_together(header, arrays)
    return Dataset(_features(mapping["features"]), arrays["values"], target, **links)


def write_kept(kept: Predictions | None) -> None:
    write_archive(paths.PREDICTIONS, **(kept._asdict() if kept else {}))


def read_kept() -> Predictions | None:
    arrays = read_arrays(paths.PREDICTIONS)
    return Predictions(**arrays) if arrays else None


def write_fills(table: Table, filled: np.ndarray) -> None:
    write_archive(paths.FILLS, fills=filled[np.isnan(table.values)])


def read_fills() -> np.ndarray:
    return read_arrays(paths.FILLS)["fills"]


def read_test(params: Params) -> Any:
    """Return the test stage's details. DVC leaves them when the stage goes, so they are removed."""
    if params.test.files:
        return read_json(paths.TEST_DETAILS)
    paths.TEST_SCORES.unlink(missing_ok=True)
    paths.TEST_DETAILS.unlink(missing_ok=True)
    return None


def _links_apart(holder: Table | Dataset) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    links = {name: getattr(holder, name) for name in _LINKS}
    header = {name: link and vars(link) | {"codes": None} for name, link in links.items()}
    return header, {name: link.codes for name, link in links.items() if link}


def _links_together(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {n: header[n] and Link(**header[n] | {"codes": arrays.pop(n)}) for n in _LINKS}


def _features(records: list[dict[str, Any]]) -> tuple[Feature, ...]:
    return tuple(Feature(**_frozen(record)) for record in records)


def _frozen(record: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(part) if isinstance(part, list) else part for key, part in record.items()}

"""The table on its way through the stages: as it was loaded, and then encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from nearkin.base.archive import read_archive, write_archive
from nearkin.base.atomic import atomic_write, read_json, write_json
from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.data.feature import Feature, with_reading
from nearkin.data.link import Link
from nearkin.data.numbers import Numbers
from nearkin.data.reading import Reading
from nearkin.data.table import ColumnNote, Table
from nearkin.data.target import Target
from nearkin.pipeline import paths

Codes = Mapping[str, int]
_LINKS = ("group", "time")


@dataclass(frozen=True)
class Loaded:
    """The table as the load stage leaves it."""

    columns: dict[str, pa.ChunkedArray]  # each feature and the target: numbers, or else text
    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...]
    links: dict[str, Any]

    def dataset(self) -> Dataset:
        """Return the rows as numbers, for stages that only ask which texts are the same."""
        texts = {feature.name: feature.categories for feature in self.features}
        columns = {
            name: as_numbers(self.columns[name], {text: at for at, text in enumerate(names)})
            for name, names in (texts | {self.target: self.classes}).items()
        }
        labels = columns.pop(self.target)
        target = Classes(labels.astype(np.int32), self.classes) if self.classes else Numbers(labels)
        return Dataset(self.features, np.column_stack(list(columns.values())), target, **self.links)


def as_numbers(cells: pa.ChunkedArray, codes: Codes | None) -> np.ndarray:
    """Return numbers as they are, and text as its `codes`. A missing value is NaN."""
    if codes:
        positions = pc.index_in(cells.cast(pa.string()), pa.array(list(codes)))
        cells = pa.array(list(codes.values()), pa.float64()).take(positions)
    return cells.to_numpy()


def write_loaded(table: Table) -> None:
    import pyarrow.parquet as pq

    assert table.labels and table.target
    columns = {
        f.name: _as_cells(own, f.categories)
        for f, own in zip(table.features, table.values.T, strict=True)
    }
    columns[table.target] = _as_cells(table.labels.values, table.labels.names)
    with atomic_write(paths.TABLE) as file:
        pq.write_table(pa.table(columns), file, use_dictionary=False)

    links, codes = _links_apart({name: getattr(table, name) for name in _LINKS})
    header = {name: getattr(table, name) for name in ("target", "id_column", "notes", "sha256")}
    header["features"] = [feature.to_json() for feature in table.features]
    header["classes"], header["reading"] = table.labels.names, table.reading.to_json()
    header["columns"] = list(map(asdict, table.columns))
    write_archive(paths.ABOUT, header | links, ids=table.ids, positions=table.positions, **codes)


def read_loaded() -> Loaded:
    import pyarrow.parquet as pq

    (header, arrays), cells = read_archive(paths.ABOUT), pq.ParquetFile(paths.TABLE).read()
    columns = dict(zip(cells.column_names, cells.columns, strict=True))
    features, classes = _features(header["features"]), tuple(header["classes"])
    return Loaded(columns, features, header["target"], classes, _links_together(header, arrays))


def write_encoded(
    loaded: Loaded, columns: Mapping[str, np.ndarray], codes: Mapping[str, Codes]
) -> None:
    """Write the columns, and what their codes stand for. A category's is its place in a list."""
    features = []
    for feature in loaded.features:
        own = codes.get(feature.name, {})
        features.append(
            replace(feature, categories=tuple(sorted(own, key=own.__getitem__))).to_json()
        )
    write_json({"classes": codes.get(loaded.target, {}), "features": features}, paths.MAPPING)
    values = np.column_stack([columns[feature.name] for feature in loaded.features])
    links, arrays = _links_apart(loaded.links)
    write_archive(paths.ENCODED, links, values=values, labels=columns[loaded.target], **arrays)


def read_encoded() -> Dataset:
    (header, arrays), mapping = read_archive(paths.ENCODED), read_json(paths.MAPPING)
    target: Target = Numbers(arrays["labels"])
    if name_of := {code: name for name, code in mapping["classes"].items()}:
        codes, positions = np.unique(arrays["labels"], return_inverse=True)
        target = Classes(positions.astype(np.int32), tuple(name_of[code] for code in codes))
    links = _links_together(header, arrays)
    return Dataset(_features(mapping["features"]), arrays["values"], target, **links)


def read_encoded_table() -> Table:
    """Return the encoded rows, with all that the load stage knew of their file."""
    (header, arrays), dataset = read_archive(paths.ABOUT), read_encoded()
    reading = Reading.from_json(header["reading"])
    return Table(
        features=with_reading(dataset.features, reading),
        values=dataset.values,
        target=header["target"],
        labels=dataset.target,
        id_column=header["id_column"],
        ids=arrays["ids"],
        positions=arrays["positions"],
        group=dataset.group,
        time=dataset.time,
        columns=tuple(ColumnNote(**column) for column in header["columns"]),
        notes=tuple(header["notes"]),
        sha256=header["sha256"],
        reading=reading,
    )


def _as_cells(values: np.ndarray, names: Sequence[str]) -> pa.Array:
    cells = pa.array(values, from_pandas=True)
    return pa.array(names).take(cells.cast(pa.int32())) if names else cells


def _links_apart(links: Mapping[str, Link | None]) -> tuple[dict[str, Any], dict[str, Any]]:
    header: dict[str, Any] = dict.fromkeys(links)
    arrays: dict[str, Any] = {}
    for name, link in links.items():
        if link:
            header[name] = vars(link) | {"codes": None, "seconds": None}
            arrays |= {name: link.codes, f"{name}_seconds": link.seconds}
    return header, arrays


def _links_together(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    links: dict[str, Link | None] = dict.fromkeys(_LINKS)
    for name in _LINKS:
        if header[name]:
            own = {"codes": arrays[name], "seconds": arrays.get(f"{name}_seconds")}
            links[name] = Link(**header[name] | own)
    return links


def _features(records: list[dict[str, Any]]) -> tuple[Feature, ...]:
    return TypeAdapter(tuple[Feature, ...]).validate_python(records)

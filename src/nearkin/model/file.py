"""The model file. docs/model-file.md describes the format."""

from pathlib import Path
from typing import Any

import numpy as np

from nearkin import __version__
from nearkin.archive import read_archive, write_archive
from nearkin.errors import InputError
from nearkin.features.dataset import Dataset
from nearkin.model.model import Model, Source, with_fills
from nearkin.params.fields import Section
from nearkin.params.sections import ModelSettings
from nearkin.tables.cell import MAX_NUMBER
from nearkin.tables.feature import Feature, Reading

FORMAT = "nearkin-model"
FORMAT_VERSION = 2


class _Header(Section):
    format: str
    format_version: int
    written_by: str
    settings: ModelSettings
    features: tuple[Feature, ...]
    classes: tuple[str, ...]
    target: str | None
    id_column: str | None
    columns: tuple[str, ...]
    reading: dict[str, Any] | None = None


def save_model(model: Model, path: Path) -> None:
    dataset, source = model.dataset, model.source
    header = _Header(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        written_by=__version__,
        settings=model.settings,
        features=dataset.features,
        classes=dataset.classes,
        target=source.target,
        id_column=source.id_column,
        columns=source.columns,
        reading=source.reading.to_json(),
    )
    write_archive(
        path,
        header.model_dump(mode="json", exclude={"features": {"__all__": {"reading"}}}),
        values=dataset.values,
        fills=model.complete[np.isnan(dataset.values)],
        labels=dataset.labels,
        factors=model.factors,
        ids=source.ids,
    )


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Run `dvc repro`, or name the model's file.")
    try:
        header, arrays = read_archive(path)
        if header["format"] == FORMAT and header["format_version"] <= FORMAT_VERSION:
            return _model(_Header.model_validate(header), arrays)
        newer = header["format"] == FORMAT and int(header["format_version"])
    except PermissionError:
        raise
    except Exception:  # Damage surfaces from zipfile, NumPy and json in a dozen ways.
        newer = False
    if newer:
        raise InputError(
            f"{path} has model format {newer}, and nearkin {__version__} reads up to "
            f"{FORMAT_VERSION}. Install a newer nearkin."
        )
    raise InputError(f"{path} is damaged, or is not a nearkin model. Run `dvc repro` to remake it.")


def _model(header: _Header, arrays: dict[str, Any]) -> Model:
    """Build the model, checking all that the kernels rely on, since they check nothing."""
    values, fills, factors = (
        arrays[name].astype(np.float64, "C", "equiv", copy=False)
        for name in ("values", "fills", "factors")
    )
    labels, ids = arrays["labels"].astype(np.int32, casting="equiv"), arrays["ids"]
    complete = with_fills(values, fills)

    reading = Reading.from_json(header.reading)
    dataset = Dataset(reading.applied_to(header.features), values, header.classes, labels)
    n_categories = np.array([len(feature.categories) for feature in header.features])
    codes = complete[:, dataset.is_category]
    is_sound = (
        header.format_version >= 1
        and labels.shape == ids.shape == values.shape[:1]
        and factors.shape == values.shape[1:] == n_categories.shape
        and fills.shape == (np.isnan(values).sum(),)
        and ids.dtype.kind in "iU"
        and 0 <= labels.min() <= labels.max() < len(header.classes)
        and -MAX_NUMBER <= complete.min() <= complete.max() <= MAX_NUMBER
        and 0 <= factors.min() <= factors.max() <= 2 * MAX_NUMBER
        and ((codes >= 0) & (codes < n_categories[dataset.is_category]) & (codes % 1 == 0)).all()
    )
    if not is_sound:
        raise ValueError("the arrays do not fit the header")
    source = Source(ids, header.id_column, header.target, header.columns, reading)
    return Model(dataset, header.settings, source, factors, complete)

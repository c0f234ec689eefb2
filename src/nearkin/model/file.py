"""The model file. docs/model-file.md describes the format."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nearkin.base.archive import read_archive, write_archive
from nearkin.base.errors import InputError
from nearkin.base.version import __version__
from nearkin.data.dataset import Dataset, target_from_json
from nearkin.data.feature import MAX_NUMBER, Feature, by_column, with_reading
from nearkin.data.numbers import MAX_TARGET, Numbers
from nearkin.data.reading import Reading
from nearkin.geometry.axes import Axes
from nearkin.geometry.curves import Curves
from nearkin.geometry.geometry import Geometry
from nearkin.geometry.trees import Nodes, Trees
from nearkin.geometry.trend import Trend
from nearkin.model.calibration import LEAST_POWER, MOST_POWER, Calibration
from nearkin.model.conformal import Conformal, Ranges, Sets
from nearkin.model.model import Model, Source, with_fills
from nearkin.model.novelty import Novelty
from nearkin.params.choices import Task
from nearkin.params.fields import Section
from nearkin.params.sections import Cost, ModelSettings

FORMAT = "nearkin-model"
FORMAT_VERSION = 3


Shift = Annotated[float, Field(ge=0, le=MAX_TARGET)]


class _Novelty(Section):
    feature: int | None
    is_order: bool
    reach: Annotated[float, Field(ge=0)] | None
    doubt: Annotated[float, Field(ge=0, le=100)]
    n_validated: int | None


class _Header(Section):
    """Each earlier format is this one without some of the entries that have a default."""

    format: str
    format_version: int
    written_by: str
    settings: ModelSettings
    features: tuple[Feature, ...]
    target: str | None
    id_column: str | None
    columns: tuple[str, ...]
    classes: tuple[str, ...] = ()
    task: Task = "classes"
    costs: tuple[Cost, ...] | None = None
    reading: dict[str, Any] | None = None
    trend_strength: float | None = None
    n_validated: int | None = None
    calibration: Calibration | None = None
    trend_log_shift: Shift | None = None
    range_log_shift: Shift | None = None
    novelties: tuple[_Novelty, ...] = ()
    group_size: Annotated[int, Field(ge=1)] = 1
    shown: tuple[str, ...] = ()


def save_model(model: Model, path: Path) -> None:
    dataset, source, conformal = model.dataset, model.source, model.conformal
    axes, trend = model.geometry.axes, model.geometry.trend
    header = _Header(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        written_by=__version__,
        settings=model.settings,
        features=dataset.features,
        target=source.target,
        id_column=source.id_column,
        columns=source.columns,
        reading=source.reading.to_json(),
        trend_strength=trend.strength if trend else None,
        n_validated=conformal.n_units if conformal else None,
        calibration=model.calibration,
        trend_log_shift=trend.log_shift if trend else None,
        range_log_shift=conformal.log_shift if isinstance(conformal, Ranges) else None,
        group_size=model.group_size,
        shown=tuple(source.shown),
        novelties=tuple(map(_novelty_header, model.novelties)),
        **dataset.target.to_json(),
    )
    arrays = {
        "values": dataset.values,
        "fills": model.complete[np.isnan(dataset.values)],
        "labels": dataset.target.values,
        "factors": model.geometry.factors,
        "ids": source.ids,
    }
    arrays |= {f"shown_{number}": cells for number, cells in enumerate(source.shown.values())}
    if axes:
        own = {"factors": axes.factors, "is_category": axes.is_category}
        arrays |= _named("axis", axes.curves._asdict() | own)
    if trend:
        arrays |= _named("trend", trend.effects._asdict() | {"intercepts": trend.intercepts})
    if trend and (trees := trend.trees):
        arrays |= _named("tree_input", trees.inputs._asdict())
        arrays |= _named("tree", trees.nodes._asdict() | {"leaves": trees.leaves})
    arrays |= _conformal_arrays(conformal, "")
    for number, novelty in enumerate(model.novelties):
        arrays |= _conformal_arrays(novelty.conformal, f"novelty_{number}_")
    content = header.model_dump(mode="json", exclude={"features": {"__all__": {"reading"}}})
    write_archive(path, content, **arrays)


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Run `dvc repro`, or name the model's file.")
    try:
        header, arrays = read_archive(path)
        if header["format"] == FORMAT and 1 <= header["format_version"] <= FORMAT_VERSION:
            return _model(_Header.model_validate(header), arrays)
        newer = header["format"] == FORMAT and max(int(header["format_version"]), 0)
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


def _named(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}_{name}": array for name, array in arrays.items()}


def _model(header: _Header, arrays: dict[str, Any]) -> Model:
    """Build the model, checking all that the kernels rely on, since they check nothing."""
    values, fills, factors = (_typed(arrays[name]) for name in ("values", "fills", "factors"))
    target, ids = target_from_json(dict(header), arrays["labels"]), arrays["ids"]
    if header.format_version < 3 and header.task == "numbers":
        target = Numbers(target.values, may_reach_zero=True)
    complete, labels = with_fills(values, fills), target.values

    reading = Reading.from_json(header.reading)
    dataset = Dataset(with_reading(header.features, reading), values, target)
    n_categories = np.array([len(feature.categories) for feature in header.features])
    codes = complete[:, dataset.is_category]
    is_classes = bool(target.names)
    _require(
        labels.shape == ids.shape == values.shape[:1],
        factors.shape == values.shape[1:] == n_categories.shape,
        fills.shape == (np.isnan(values).sum(),),
        ids.dtype.kind in "iU",
        list(by_column(header.features)) == list(dataset.columns),
        target.is_sound(),
        -MAX_NUMBER <= complete.min() <= complete.max() <= MAX_NUMBER,
        0 <= factors.min() <= factors.max() <= 2 * MAX_NUMBER,
        ((codes >= 0) & (codes < n_categories[dataset.is_category]) & (codes % 1 == 0)).all(),
    )
    axes = trend = None
    if "axis_knots" in arrays:
        curves = _curves(arrays, "axis", len(factors), 1)
        axes = Axes(
            curves, _typed(arrays["axis_factors"]), _typed(arrays["axis_is_category"], bool)
        )
        _require(
            axes.factors.shape == axes.is_category.shape == curves.columns.shape,
            0 <= axes.factors.min() <= axes.factors.max() <= MAX_NUMBER,
        )
    if header.trend_strength is not None:
        n_outputs, intercepts = len(header.classes) or 1, _typed(arrays["trend_intercepts"])
        effects = _curves(arrays, "trend", len(factors), n_outputs)
        trees = _trees(arrays, len(factors), n_outputs) if "tree_leaves" in arrays else None
        trend = Trend(
            effects, intercepts, is_classes, header.trend_strength, header.trend_log_shift, trees
        )
        _require(intercepts.shape == (n_outputs,), np.isfinite(intercepts).all())
    conformal = _conformal(header, arrays, "", header.n_validated, False)
    novelties = []
    for number, each in enumerate(header.novelties):
        _require(each.feature is None or 0 <= each.feature < len(factors), conformal)
        has_ahead = each.is_order and each.feature is not None
        own = _conformal(header, arrays, f"novelty_{number}_", each.n_validated, has_ahead)
        novelties.append(Novelty(each.feature, each.is_order, each.reach, each.doubt, own))
    if header.calibration:
        floor, power, weights = header.calibration
        _require(is_classes, 0 < floor <= 1, LEAST_POWER <= power <= MOST_POWER)
        _require(weights is None or (len(weights) == len(header.classes) and min(weights) > 0))
    shown = {name: arrays[f"shown_{number}"] for number, name in enumerate(header.shown)}
    _require(*(cells.shape == ids.shape and cells.dtype.kind == "U" for cells in shown.values()))
    source = Source(ids, header.id_column, header.target, header.columns, reading, shown)
    geometry = Geometry(factors, axes, {header.settings.trend_form: trend} if trend else {})
    return Model(
        dataset,
        header.settings,
        source,
        geometry,
        complete,
        conformal,
        header.calibration,
        tuple(novelties),
        header.group_size,
    )


def _novelty_header(novelty: Novelty) -> _Novelty:
    return _Novelty(
        feature=novelty.feature,
        is_order=novelty.is_order,
        reach=novelty.reach,
        doubt=novelty.doubt,
        n_validated=novelty.conformal.n_units if novelty.conformal else None,
    )


def _conformal_arrays(conformal: Conformal | None, prefix: str) -> dict[str, np.ndarray]:
    arrays = {}
    if isinstance(conformal, Sets):
        arrays = {"surprises": conformal.scores, "class_units": conformal.class_units}
    elif isinstance(conformal, Ranges):
        arrays = {"surprises": conformal.scores, "error_slopes": conformal.slopes}
    return {prefix + name: array for name, array in arrays.items()}


def _conformal(
    header: _Header, arrays: dict[str, Any], prefix: str, n_units: int | None, has_ahead: bool
) -> Conformal | None:
    if n_units is None:
        return None
    scores = _typed(arrays[f"{prefix}surprises"])
    _require(n_units > 0, scores.size > 0)
    if header.task == "numbers":
        slopes = _typed(arrays[f"{prefix}error_slopes"])
        n_signs = (3 if header.range_log_shift is None else 4) + (2 if has_ahead else 0)
        _require(scores.ndim == 1, slopes.shape == (n_signs,))
        return Ranges(scores, n_units, slopes, header.range_log_shift)
    if scores.ndim == 1:  # In format 2, one row of scores serves every class.
        return Sets(scores[None], n_units, np.array([n_units]))
    class_units = _typed(arrays[f"{prefix}class_units"], np.int64)
    _require(
        scores.shape[:-1] == class_units.shape == (len(header.classes),), class_units.min() >= 0
    )
    return Sets(scores, n_units, class_units)


def _curves(arrays: dict[str, Any], prefix: str, n_columns: int, n_outputs: int) -> Curves:
    kinds = (np.int64, np.int64, np.float64, np.float64)
    parts = (arrays[f"{prefix}_{name}"] for name in Curves._fields)
    curves = Curves(*map(_typed, parts, kinds, strict=True))
    _require(curves.are_sound(n_columns), curves.heights.shape[1:] == (n_outputs,))
    return curves


def _trees(arrays: dict[str, Any], n_columns: int, n_outputs: int) -> Trees:
    parts = (arrays[f"tree_{name}"] for name in Nodes._fields)
    nodes = Nodes(*map(_typed, parts, (np.int64, np.float64, np.uint64), strict=True))
    trees = Trees(_curves(arrays, "tree_input", n_columns, 1), nodes, _typed(arrays["tree_leaves"]))
    _require(trees.are_sound(), trees.leaves.shape[2] == n_outputs)
    return trees


def _typed(array: np.ndarray, kind: type = np.float64) -> np.ndarray:
    return array.astype(kind, "C", "equiv", copy=False)


def _require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("the arrays do not fit the header")

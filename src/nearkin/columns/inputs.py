"""Turn a Python caller's X, y, groups and times into a dataset."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from nearkin.base.errors import InputError, listing, suggestion
from nearkin.base.text import quoted
from nearkin.columns import frames
from nearkin.columns.labels import task_of
from nearkin.columns.links import find_time, named_time
from nearkin.columns.number import missing_codes
from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.data.feature import ELAPSED
from nearkin.data.link import COPIES, ROW_ORDER, Link, group_codes
from nearkin.data.numbers import checked_numbers
from nearkin.data.target import Target
from nearkin.files.numerals import number_text, readings
from nearkin.params.choices import Task
from nearkin.params.keys import Key, SettingError, Settings
from nearkin.params.validate import params_from
from nearkin.selection.copies import exact_or_near_copies


@dataclass(frozen=True)
class Inputs:
    dataset: Dataset
    classes: np.ndarray | None  # the caller's own object for each class
    ids: np.ndarray  # each row's index label, or else its position
    is_named: bool  # whether new rows are matched by column name
    given_groups: np.ndarray | None  # as the caller gave them, for a splitter
    notes: list[str]


def read_inputs(X: Any, y: Any, task: Task | None, settings: Settings, learns: bool) -> Inputs:
    """The groups and the time are a value for each row, or a column of X.

    A column of groups is then no feature, and one of times serves only the learned variants.
    """
    rows, groups, time = frames.as_rows(X), settings.get(Key.GROUP), settings.get(Key.TIME)
    ids = rows.index.to_numpy() if isinstance(rows, pd.DataFrame) else np.arange(len(rows))
    not_missing = params_from(
        {Key.NOT_MISSING: settings.get(Key.NOT_MISSING) or ()}
    ).load.not_missing
    if isinstance(not_missing, dict):
        raise SettingError(Key.NOT_MISSING, "should list values, such as [-99].")
    target, classes = _target(y, len(rows), task)
    target = target.with_class_weight(_costs(settings.get(Key.CLASS_WEIGHT), classes))
    if isinstance(rows, pd.DataFrame) and not target.names:
        _refuse_missing_codes(target.values, not_missing)

    group_name = groups if isinstance(groups, str) else "group"
    time_link = _time(time, rows)
    if isinstance(rows, pd.DataFrame) and isinstance(groups, str) and groups in rows:
        groups, rows = rows[groups], frames.as_rows(rows.drop(columns=groups))
    if isinstance(rows, pd.DataFrame) and isinstance(time, str) and time in rows and not learns:
        rows = frames.as_rows(rows.drop(columns=time))
    features, values, columns, notes = frames.fit_rows(
        rows, target, not_missing, learns, isinstance(rows, pd.DataFrame)
    )
    if time is None or time is False:
        time_link = find_time(columns, target, is_applied=time is None)
    elif isinstance(time, str):
        features = tuple(
            replace(f, part=ELAPSED) if f.name == time and f.kind == "number" else f
            for f in features
        )

    group = given = None
    if isinstance(groups, str) and groups == COPIES:
        group = exact_or_near_copies(Dataset(features, values, target, time=time_link), learns)
    elif groups is not None and groups is not False:
        given = _by_row(groups, "groups", f'"{COPIES}"', rows)
        group = Link(group_name, group_codes(pd.factorize(given)[0]))
    dataset = Dataset(features, values, target, group, time_link)
    return Inputs(dataset, classes, ids, frames.frame_names(rows) is not None, given, notes)


def _refuse_missing_codes(labels: np.ndarray, not_missing: tuple[str, ...]) -> None:
    for code in map(number_text, missing_codes(labels)):
        if code not in not_missing:
            raise InputError(
                f"y holds {code}, far from its other values, so it seems to mean missing. Drop the "
                f"rows with no label, or if it is a real value, list it in {Key.NOT_MISSING}."
            )


def _target(y: Any, n_rows: int, task: Task | None) -> tuple[Target, np.ndarray | None]:
    is_nominal = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    y = np.asarray(y)
    y = y[:, 0] if y.shape[1:] == (1,) else y
    if y.shape != (n_rows,):
        raise InputError(f"y has shape {y.shape}, but X has {n_rows:,} rows. Give one label a row.")
    if (is_missing := pd.isna(y)).any():
        raise InputError(
            f"y contains NaN, first at position {is_missing.argmax()}. Drop the rows with no label."
        )
    if task != "classes" and (task or not is_nominal):
        numbers = y.astype(np.float64) if y.dtype.kind in "fiub" else _as_numbers(y)
        is_number = ~np.isnan(numbers)
        if task or (is_number.mean() > 0.5 and task_of(numbers[is_number]) == "numbers"):
            if not is_number.all():
                raise InputError(
                    f"y holds {quoted(str(y[is_number.argmin()]))} at position {is_number.argmin()}"
                    ", which is not a number. Correct it, or drop the row."
                )
            return checked_numbers(numbers, "y"), None
    labels, classes = pd.factorize(y, sort=True)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError("y contains infinity. Correct it, or drop the row.")
    return Classes(labels.astype(np.int32), tuple(map(str, classes))), classes.astype(y.dtype)


def _as_numbers(y: np.ndarray) -> np.ndarray:
    """Return NaN for each label that is not a number."""
    if y.dtype.kind in "mMc":
        return np.full(len(y), np.nan)
    positions, distinct = pd.factorize(y)
    numbers = [
        float(label) if isinstance(label, Real) else readings(str(label)).get(".", np.nan)
        for label in distinct
    ]
    return np.array(numbers)[positions]


def _costs(class_weight: Any, classes: np.ndarray | None) -> Any:
    """Return `class_weight` with each class under its name. Classes that it omits cost 1."""
    if not isinstance(class_weight, dict) or classes is None:
        return class_weight
    weights = [class_weight.get(name, 1) for name in classes]
    # As in scikit-learn, it may name a class that these rows lack, if it names all that they have.
    unknown = [name for name in class_weight if name not in set(classes)]
    if unknown and set(classes) - class_weight.keys():
        raise InputError(
            f"class_weight names {unknown[0]!r}, but it should map the classes, "
            f"{listing(map(repr, classes.tolist()))}, to numbers above 0."
        )
    if not all(isinstance(weight, Real) and 1e-100 < float(weight) < 1e100 for weight in weights):
        raise InputError(f"class_weight is {class_weight}, but it should hold numbers above 0.")
    return dict(zip(map(str, classes), map(float, weights), strict=True))


def _by_row(given: Any, name: str, word: str, rows: frames.Rows) -> np.ndarray:
    if isinstance(given, str) and (columns := frames.frame_names(rows)):
        raise InputError(
            f"{name} is {given!r}, but X has no such column. {suggestion(given, columns)}"
        )
    if np.shape(given) != (len(rows),):
        raise InputError(
            f"{name} should have one value for each of {len(rows):,} rows, or name a column of X, "
            f"or be {word}."
        )
    return np.asarray(given)


def _time(time: Any, rows: frames.Rows) -> Link | None:
    if time is None or time is False:
        return None
    if isinstance(rows, pd.DataFrame) and isinstance(time, str) and time in rows:
        return named_time(frames.FrameColumn(name=time, series=rows[time]), None)
    if isinstance(time, str) and time == ROW_ORDER:
        return Link(ROW_ORDER, np.arange(len(rows)))
    series = pd.Series(_by_row(time, "time", f'"{ROW_ORDER}"', rows))
    return named_time(frames.FrameColumn(name="time", series=series), None)

"""Read new rows the way a saved model read its training rows."""

from collections.abc import Sequence

import numpy as np

from nearkin.errors import InputError, count, listing, suggestion
from nearkin.tables.cell import category_coder
from nearkin.tables.column import Column
from nearkin.tables.feature import Feature
from nearkin.tables.sheet import Sheet

NO_LABEL = -2


def feature_values(
    sheet: Sheet,
    features: Sequence[Feature],
    all_names: Sequence[str] = (),
    target: str | None = None,
) -> np.ndarray:
    """Return (n_rows, n_features): numbers, codes, -1 for an unseen category, NaN for a gap.

    `all_names` and `target` describe the training file, for a sheet that has no header.
    """
    wanted = [feature.name for feature in features]
    layouts = [wanted, all_names, [name for name in all_names if name != target]]
    values = np.empty((sheet.cells.num_rows, len(features)))
    for j, name in enumerate(_locate(sheet, wanted, layouts)):
        feature = features[j]
        column = Column(sheet, name, feature.missing)
        values[:, j] = column.checked_numbers() if feature.is_number else _codes(column, feature)
    return values


def label_codes(
    sheet: Sheet,
    target: str,
    classes: Sequence[str],
    all_names: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> np.ndarray:
    """Return each row's position in `classes`: -1 for an unseen class, -2 for no label."""
    [name] = _locate(sheet, [target], [all_names or sheet.cells.column_names])
    codes = _codes(Column(sheet, name), Feature(target, "category", tuple(classes), tuple(missing)))
    return np.nan_to_num(codes, nan=NO_LABEL).astype(np.int32)


def _codes(column: Column, feature: Feature) -> np.ndarray:
    cells, positions = column.distinct
    return np.fromiter(map(category_coder(feature), cells.to_pylist()), float)[positions]


def _locate(sheet: Sheet, wanted: Sequence[str], layouts: Sequence[Sequence[str]]) -> list[str]:
    """Return the sheet's name for each wanted column. With no header, a layout must fit."""
    present = sheet.cells.column_names
    if not sheet.has_header:
        for layout in layouts:
            if len(layout) == len(present) and set(wanted) <= set(layout):
                name_of = dict(zip(layout, present, strict=True))
                return [name_of[name] for name in wanted]
        raise InputError(
            f"{sheet.path} has {count(len(present), 'column')} and no header, but the model needs "
            f"{listing(wanted, most=12)}. Add a header that names the columns."
        )
    found = {name: sheet.names.find(name) for name in wanted}
    # Where the model has both x and X, one column cannot stand for the two.
    exact = set(wanted) & set(present)
    if absent := [n for n, match in found.items() if not match or (match != n and match in exact)]:
        spare = [name for name in present if name not in set(found.values())]
        raise InputError(
            f"{sheet.path} has no column {listing(absent)}, which the model needs. "
            + (suggestion(absent[0], spare) if spare else "Add it, empty if it is not known.")
        )
    return [found[name] or name for name in wanted]

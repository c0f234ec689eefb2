"""Write and read back what one stage hands to the next."""

from dataclasses import fields
from typing import Any

import numpy as np

from nearkin.base.archive import read_archive, read_arrays, write_archive
from nearkin.base.atomic import read_json
from nearkin.base.predictions import Predictions
from nearkin.data.table import Table
from nearkin.params.sections import Params
from nearkin.pipeline import paths
from nearkin.splits.splits import HeldOut, LeaveOneOut, Splits


def write_splits(splits: Splits) -> None:
    parts = {part.name: getattr(splits, part.name) for part in fields(splits)}  # type: ignore[arg-type]
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    write_archive(paths.SPLITS, {n: p for n, p in parts.items() if n not in arrays}, **arrays)


def read_splits() -> Splits:
    header, arrays = read_archive(paths.SPLITS)
    return (HeldOut if "train" in arrays else LeaveOneOut)(**header | arrays)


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

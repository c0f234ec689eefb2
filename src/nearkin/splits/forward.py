"""Splits that go forward in time: train on the rows before a moment, and validate on the next."""

import numpy as np

from nearkin.base.errors import InputError
from nearkin.data.link import Link
from nearkin.params.fields import duration_seconds
from nearkin.params.keys import Key, SettingError
from nearkin.splits.splits import HeldOut

# The splits validate the later half of the rows, each at least a tenth of the table.
_FIRST_VALIDATED, LEAST_HORIZON = 0.5, 0.1


def forward_splits(time: Link, n_splits: int, gap: int | str) -> HeldOut:
    times = time.codes
    ends = np.cumsum(np.bincount(times))
    if len(ends) < 2:
        raise InputError(
            f"All the rows have the same time, so none comes later. Set {Key.TIME} to another "
            "column, or to false."
        )
    horizon = max((1 - _FIRST_VALIDATED) / n_splits, LEAST_HORIZON)
    shares = np.linspace(1 - horizon, _FIRST_VALIDATED, n_splits)[::-1]
    # Rows with one time stay together, so each cut moves to the end of a time.
    before, last = (
        np.searchsorted(ends, (s * len(times)).round()) for s in (shares, shares + horizon)
    )
    first = np.minimum(before + 1, len(ends) - 1)
    validate = (times[:, None] >= first) & (times[:, None] <= np.maximum(last, first))
    train = times[:, None] < n_known_times(time, gap)[first]
    if not train.any(axis=0).all():
        raise SettingError(
            Key.GAP,
            f"is {gap}, which leaves the first split no rows to train on. Lower it to well below "
            f"the span of the first {ends[first[0] - 1]:,} rows.",
        )
    return HeldOut(train, validate, None, gap)


def n_known_times(time: Link, gap: int | str) -> np.ndarray:
    """Return, for each time, how many earlier ones lie before the gap."""
    sizes = np.bincount(time.codes)
    if isinstance(gap, int):
        ends = np.cumsum(sizes)
        return np.searchsorted(ends, ends - sizes - min(gap, ends[-1]), side="right")
    if time.seconds is None:
        raise SettingError(
            Key.GAP, f"is {gap}, but the rows are not ordered by dates. Give a number of rows."
        )
    moments = np.unique(time.seconds)
    return np.searchsorted(moments, moments - (duration_seconds(gap) or 0))

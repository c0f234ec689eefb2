"""Screen a table for what new rows may not share with it: a column's values, a year, its order.

This only spares a measurement where it could find nothing, so it takes no search.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from nearkin.base.arrays import (
    class_indicators,
    dense_ranks,
    extremes,
    in_order_of_appearance,
    with_medians,
)
from nearkin.data.dataset import Dataset
from nearkin.data.link import ROW_ORDER, Link, group_codes
from nearkin.data.target import Target
from nearkin.splits.related import (
    jagged_share,
    left_by_a_line,
    part_between,
    runs_of_time,
)

# "subject" and "ahead" are links that the splits already respect: a group, and a time order.
Kind = Literal["value", "copies", "year", "time", "subject", "ahead"]
ORDERS = ("year", "time", "ahead")

# A column with fewer values lists kinds, of which a new one is not to be expected.
FEWEST_NAMES = 10
_FEWEST_ROWS_A_NAME = 3  # for a number to be one
_MOST_COLUMNS, _MOST_YEARS = 3, 2  # that are measured
# A fifth more squared error is a tenth more error, which is the least that counts as worse.
_LEAST_ADDED = 0.2
# Most files are sorted by something other than time, so their order needs more to be suspect.
_LEAST_ADDED_BY_ORDER = 0.5
_SIGNIFICANCE = 0.001
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
_FEWEST_TURNS = 10


class Suspect(NamedTuple):
    link: Link
    kind: Kind
    share: float = 0  # of the target's variance, which its values explain and the numbers do not
    is_worth_measuring: bool = True


def find_suspects(dataset: Dataset, unexplained: float, with_row_order: bool) -> list[Suspect]:
    """`unexplained` is the share of the target's variance that the winner misses."""
    suspects = list(_own_links(dataset))
    values, features = dataset.values, dataset.features
    lows, highs = extremes(values)
    is_number = ~dataset.is_category & (highs > lows)
    is_whole = is_number & ~(np.floor(values) < values).any(axis=0)
    is_year = is_whole & (lows >= _FIRST_YEAR) & (highs <= _LAST_YEAR)
    taken = {suspect.link.column for suspect in suspects}
    columns = [at for name, at in dataset.columns.items() if name not in taken]
    residuals = _Residuals(dataset.target, with_medians(values[:, is_number & ~is_year]))
    least = _LEAST_ADDED * unexplained

    named: list[Suspect] = []
    years = []
    for at in columns:
        if is_year[at]:
            link = Link(features[at].name, dense_ranks(values[:, at]))
            years.append(Suspect(link, "year", residuals.share(link.codes)))
        elif dataset.is_category[at] or (is_whole[at] and features[at].kind == "number"):
            named += _repeated_column(dataset, at, residuals, least)
    named.sort(key=lambda suspect: (not suspect.is_worth_measuring, -suspect.share))
    suspects += named[:_MOST_COLUMNS]
    # A number is taken for a code only if a measurement bears that out.
    suspects += [
        suspect._replace(is_worth_measuring=False)
        for suspect in named[_MOST_COLUMNS:]
        if dataset.is_category[dataset.columns[suspect.link.column]]
    ]
    if dataset.times is not None:
        return suspects

    # In a panel, the differences between subjects hide a year's effect from this screen.
    years = [suspect for suspect in years if suspects or suspect.share > least]
    suspects += sorted(years, key=lambda suspect: -suspect.share)[:_MOST_YEARS]
    if with_row_order and not dataset.time and not _is_sorted(dataset.target, suspects):
        order = np.arange(len(dataset))
        if (
            share := max(map(residuals.share, runs_of_time(order)))
        ) > _LEAST_ADDED_BY_ORDER * unexplained:
            suspects.append(Suspect(Link(ROW_ORDER, order), "time", share))
    return suspects


def may_flatter(dataset: Dataset, copies: np.ndarray) -> bool:
    """Tell whether enough rows have a copy whose label tells more than a line does."""
    is_copied = np.bincount(copies)[copies] > 1
    groups = dense_ranks(copies[is_copied])
    numbers = with_medians(dataset.values[:, ~dataset.is_category])
    left = left_by_a_line(numbers[:, np.ptp(numbers, axis=0) > 0], _outputs(dataset.target))
    left = left[is_copied] - left[is_copied].mean(axis=0)
    alike = max(part_between(groups, np.bincount(groups), own, _SIGNIFICANCE) for own in left.T)
    return bool(is_copied.mean() * alike > _LEAST_ADDED)


def _outputs(target: Target) -> np.ndarray:
    if target.names:
        return class_indicators(target.values, 3)
    return (target.logs() if target.is_skewed else target).values[:, None]


class _Residuals:
    """What a line through the numbers leaves of the target."""

    def __init__(self, target: Target, numbers: np.ndarray) -> None:
        outputs = _outputs(target)
        self._outputs = left_by_a_line(numbers, outputs).T
        self._parts = self._outputs.var(axis=1) / np.maximum(outputs.var(axis=0), 1e-300)

    def share(self, groups: np.ndarray) -> float:
        """Return the share of the target's variance that lies between these groups."""
        sizes = np.bincount(groups)
        between = [part_between(groups, sizes, own, _SIGNIFICANCE) for own in self._outputs]
        return float((self._parts * between).max(initial=0))

    def jagged_share(self, groups: np.ndarray) -> float:
        return float((self._parts * [jagged_share(groups, own) for own in self._outputs]).max())


def _own_links(dataset: Dataset) -> Iterator[Suspect]:
    if group := dataset.group:
        if not group.is_applied:
            yield Suspect(group, "value" if group.names_subjects else "copies")
        elif group.names_subjects:
            yield Suspect(group, "subject")
    if time := dataset.time:
        if not time.is_applied:
            yield Suspect(time, "time")
        elif time.column in dataset.columns:
            yield Suspect(time, "ahead")


def _repeated_column(
    dataset: Dataset, at: int, residuals: _Residuals, least: float
) -> Iterator[Suspect]:
    column = dataset.values[:, at]
    ranks = dense_ranks(column)
    n_values, is_number = ranks.max() + 1, dataset.features[at].is_number
    if is_number and not FEWEST_NAMES <= n_values <= len(ranks) / _FEWEST_ROWS_A_NAME:
        return
    is_missing = np.isnan(column)
    if is_number and _is_bell_shaped(np.bincount(ranks[~is_missing] - is_missing.any())):
        return
    if (share := residuals.share(ranks)) <= least:
        return
    # Rows with the next number are alike too if it measures, and not if it names.
    if is_number and residuals.jagged_share(ranks) < share / 3:
        return
    codes = group_codes(np.where(is_missing, -1, ranks - is_missing.any()))
    yield Suspect(Link(dataset.features[at].name, codes), "value", share, n_values >= FEWEST_NAMES)


def _is_bell_shaped(sizes: np.ndarray) -> bool:
    """Tell whether counts rise and fall smoothly with the value, as a measurement's do.

    In no order, their squared steps would sum to twice their squared deviations.
    """
    is_smooth = np.square(np.diff(sizes)).sum() < np.square(sizes - sizes.mean()).sum()
    # Codes that were given out by size or by age only fall.
    return bool(is_smooth and 0 < sizes.argmax() < len(sizes) - 1)


def _is_sorted(target: Target, suspects: list[Suspect]) -> bool:
    """Tell whether the rows are sorted by the target or by a group, and so not by time."""
    steps = np.diff(in_order_of_appearance(target.values) if target.names else target.values)
    n_up, n_down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(n_up, n_down) < max(_FEWEST_TURNS, (n_up + n_down) / 4):
        return True
    groups = [s.link.codes for s in suspects if s.kind in ("value", "subject")]
    return any(np.count_nonzero(np.diff(codes)) == codes.max() for codes in groups)

"""Find the columns that say whose a row is, and when."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nearkin.base.arrays import dense_ranks
from nearkin.base.errors import InputError
from nearkin.base.text import quoted
from nearkin.columns.column import Column, Encoded
from nearkin.columns.date import TIME_OF_DAY
from nearkin.columns.kinds import fit_column
from nearkin.columns.number import holds_numbers
from nearkin.columns.overrides import Overrides
from nearkin.columns.subjects import group_link, lies_within
from nearkin.data.dataset import Dataset
from nearkin.data.feature import ELAPSED
from nearkin.data.link import ROW_ORDER, Link
from nearkin.data.target import Target
from nearkin.params.keys import Key
from nearkin.selection.copies import distance_to_screen, exact_or_near_copies
from nearkin.selection.grouping import copies_that_matter, worst_to_part
from nearkin.selection.setup import Workers
from nearkin.splits.related import follows_time
from nearkin.splits.suspects import FEWEST_NAMES

_MOST_TESTED = 64  # features
_BIRTH_NAME = re.compile(r"(?i)birth|born|(^|[ _.])dob($|[ _.])")
# With more of its rows undated, a column could not place them in time.
_MOST_UNDATED = 0.1


def time_link(
    columns: Mapping[str, Column], used: Mapping[str, Encoded], overrides: Overrides, labels: Target
) -> Link | None:
    if overrides.time in columns:
        name = str(overrides.time)
        return named_time(columns[name], used.get(name))
    if overrides.time:
        return Link(ROW_ORDER, np.arange(len(labels.values)))
    return find_time(used.values(), labels, is_applied=overrides.time is None)


def find_groups(
    columns: Mapping[str, Column],
    subjects: Sequence[Link],
    dataset: Dataset,
    overrides: Overrides,
    learns: bool,
) -> tuple[Link | None, list[str]]:
    """Return the groups, and those of the named `subjects` that only name them or their rows."""
    if overrides.group in columns:
        return group_link(columns[str(overrides.group)]), []
    if overrides.group:
        return exact_or_near_copies(dataset, learns), []
    named = []
    # Later rows mix known and new subjects as real use will, so in time a subject is a feature.
    if overrides.group is None and dataset.times is None:
        named = [link for link in subjects if link.codes.max() + 1 >= FEWEST_NAMES]
        named = [link for link in named if link.column not in overrides.wanted]
    bare = dataset.without([link.column for link in named])
    if not bare.features:
        named, bare = [], dataset
    group = named[0] if named else None
    if len(named) > 1:
        # They are measured as features, which is what those that are not chosen will be.
        group = worst_to_part(dataset, named, learns, Workers()) or group
    grouped = replace(bare, group=group)
    copies = copies_that_matter(grouped, distance_to_screen(grouped, learns), learns, Workers())
    if copies and copies.is_applied:
        return replace(copies, is_applied=overrides.group is None), []
    if group:
        return group, [link.column for link in named if lies_within(link, group)]
    return replace(subjects[0], is_applied=False) if subjects else copies, []


def find_time(used: Collection[Encoded], labels: Target, is_applied: bool) -> Link | None:
    """Return the first column of dates by which near rows are alike, in any plain way."""
    firsts = [(encoded.features[0], encoded.values[0]) for encoded in used]
    others = [labels.values, *(values for first, values in firsts if first.is_plain)][:_MOST_TESTED]
    clocks = [values for first, values in firsts if first.part == TIME_OF_DAY]
    for first, seconds in firsts:
        known = ~np.isnan(seconds)
        is_dated = first.part == ELAPSED and known.mean() >= 1 - _MOST_UNDATED
        if not is_dated or _BIRTH_NAME.search(first.name):
            continue
        if follows_time(dense_ranks(seconds[known]), [other[known] for other in others]):
            if len(clocks) == 1 and not (seconds[known] % 86_400).any():
                seconds = seconds + np.nan_to_num(clocks[0])
            seconds = _with_undated_spread(seconds, others)
            return Link(first.name, dense_ranks(seconds), True, is_applied, seconds)
    return None


def named_time(column: Column, encoded: Encoded | None) -> Link:
    """Return the order of a column that the user named, whether or not it is a feature."""
    if not encoded or not encoded.features[0].is_number:
        column.stated = None if holds_numbers(column) else "date"
        encoded = fit_column(column, None)
    if encoded.features[0].part == TIME_OF_DAY:
        raise InputError(
            f"{column.name} holds times of day, which do not say which day came first. Name a "
            f"column of dates, or set {Key.TIME} to {ROW_ORDER}."
        )
    if (is_missing := np.isnan(encoded.values[0])).any():
        row = int(is_missing.argmax())
        raise InputError(
            f"{column.place(row)}: {quoted(column.cell(row))} is not a date or a number, so the "
            f"row has no place in time. Correct it, or {Key.TIME.turn_off}."
        )
    values, is_dated = encoded.values[0], encoded.features[0].kind == "date"
    return Link(column.name, dense_ranks(values), seconds=values if is_dated else None)


def _with_undated_spread(seconds: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Place the undated rows evenly among the others, so that they are validated as often."""
    undated = np.flatnonzero(np.isnan(seconds))
    if not len(undated):
        return seconds
    # Shuffled from an order by content, which the order of the rows does not decide.
    by_content = undated[np.lexsort([other[undated] for other in others])]
    dated, spread = np.sort(seconds)[: -len(undated)], seconds.copy()
    places = (np.random.default_rng(0).permutation(len(undated)) + 0.5) * len(dated) / len(undated)
    spread[by_content] = dated[places.astype(np.int64)]
    return spread

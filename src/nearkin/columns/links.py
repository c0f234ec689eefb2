"""Find the columns that say whose a row is, and when."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from nearkin.base.arrays import dense_ranks
from nearkin.base.errors import InputError
from nearkin.base.text import quoted
from nearkin.columns.column import Column, Encoded
from nearkin.columns.date import TIME_OF_DAY
from nearkin.columns.kinds import fit_column
from nearkin.columns.number import holds_numbers
from nearkin.columns.overrides import Overrides
from nearkin.columns.subjects import find_subjects, group_link, strength
from nearkin.data.feature import ELAPSED
from nearkin.data.link import ROW_ORDER, Link
from nearkin.data.table import Role
from nearkin.data.target import Target
from nearkin.params.keys import Key
from nearkin.splits.copies import copies_link
from nearkin.splits.related import follows_time

_MOST_TESTED = 64  # features
_BIRTH_NAME = re.compile(r"(?i)birth|born|(^|[ _.])dob($|[ _.])")
# With more of its rows undated, a column could not place them in time.
_MOST_UNDATED = 0.1


def find_links(
    columns: Mapping[str, Column], used: Mapping[str, Encoded], overrides: Overrides, labels: Target
) -> tuple[Link | None, Link | None, dict[str, Role]]:
    """Return the groups, the time, and the new role of each column that names subjects."""
    time: Link | None
    if overrides.time in columns:
        name = str(overrides.time)
        time = named_time(columns[name], used.get(name))
    elif overrides.time:
        time = Link(ROW_ORDER, np.arange(len(labels.values)))
    else:
        time = find_time(used.values(), labels, is_applied=overrides.time is None)
    if overrides.group in columns:
        return group_link(columns[str(overrides.group)]), time, {}
    if overrides.group:
        return None, time, {}

    tested = {name: e for name, e in used.items() if e.features[0].is_plain}
    tested = dict(islice(tested.items(), _MOST_TESTED))
    others = {name: column for name, column in columns.items() if name != overrides.time}
    subjects = find_subjects(others, tested, labels.values)
    # Later rows mix known and new subjects as real use will, so in time a subject is a feature.
    may_group = overrides.group is None and not (time and time.is_applied)
    named = [s for s in subjects if may_group and s.is_applied and s.column not in overrides.wanted]
    if not named:
        return replace(subjects[0], is_applied=False) if subjects else None, time, {}
    roles: dict[str, Role] = {link.column: "left out" for link in named}
    group = _strongest(named, [e.values[0] for n, e in tested.items() if n not in roles], labels)
    if group.names_subjects:
        roles[group.column] = "group"
    return group, time, roles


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
            return Link(first.name, dense_ranks(seconds), True, is_applied)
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
    return Link(column.name, dense_ranks(encoded.values[0]))


def _strongest(subjects: list[Link], features: Sequence[np.ndarray], labels: Target) -> Link:
    """Return the subject whose rows are most alike, or copies if no subject means anything."""
    strengths = [strength(link, [labels.values, *features]) for link in subjects]
    best = subjects[strengths.index(max(strengths))]
    if not features or any(strengths):
        return best
    return copies_link(np.stack(features, axis=1), labels.values, None) or best

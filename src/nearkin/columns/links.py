"""Find the columns of a file that say whose a row is, and when."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from nearkin.base.arrays import dense_ranks
from nearkin.base.errors import InputError
from nearkin.columns import roles
from nearkin.columns.column import Column
from nearkin.columns.overrides import Overrides
from nearkin.columns.serials import reads_as_dates, spells_dates
from nearkin.columns.subjects import Arrays, find_subjects, group_link, strength
from nearkin.data.link import ROW_ORDER, Link
from nearkin.data.table import Role
from nearkin.data.target import Target
from nearkin.files.cells import matches
from nearkin.files.sheet import DATES
from nearkin.params.keys import Key
from nearkin.splits.copies import copies_link
from nearkin.splits.related import follows_time

_REPEATING = "an identifier that repeats"
_MOST_TESTED = 64  # features
_BIRTH_NAME = re.compile(r"(?i)birth|born|(^|[ _.])dob($|[ _.])")


def find_links(
    columns: Mapping[str, Column],
    words: Mapping[str, Collection[str]],
    overrides: Overrides,
    features: Mapping[str, roles.Encoded],
    doubts: Mapping[str, str],
    labels: Target,
) -> tuple[Link | None, Link | None, dict[str, tuple[Role, str]]]:
    """Return the groups, the time, and the new role of each column that was found to give them.

    `doubts` says why the columns that are not `features` would mislead.
    """
    tested = list(features.values())[:_MOST_TESTED]
    group, set_apart = None, dict[str, tuple[Role, str]]()
    if overrides.group in columns:
        group = group_link(columns[str(overrides.group)], words[str(overrides.group)])
    elif not overrides.group:
        others = {n: c for n, c in columns.items() if n not in (overrides.target, overrides.time)}
        subjects = find_subjects(others, words, tested, labels.values)
        wanted = overrides.keep | overrides.categorical
        applied = [
            link
            for link in subjects
            if overrides.group is None and link.is_applied and link.column not in wanted
        ]
        set_apart = {link.column: ("left out", _REPEATING) for link in applied}
        if applied:
            group = _strongest(
                applied, [e.values for e in tested if e.feature.name not in set_apart], labels
            )
            set_apart |= {group.column: ("group", _REPEATING)} if group.names_subjects else {}
        elif subjects:
            group = replace(subjects[0], is_applied=False)

    time: Link | None
    if overrides.time in columns:
        time = _time_link(columns[str(overrides.time)])
    elif overrides.time:
        time = Link(ROW_ORDER, np.arange(len(labels.values)))
    else:
        values = [labels.values, *(e.values for e in tested if e.feature.name not in set_apart)]
        time = _find_time(columns, doubts, values, is_applied=overrides.time is None)
        if time and time.is_applied:
            set_apart[time.column] = ("time", "dates, and rows near in time are alike")
    return group, time, set_apart


def _strongest(subjects: list[Link], features: Arrays, labels: Target) -> Link:
    """Return the subject whose rows are most alike, or copies if no subject means anything."""
    strengths = [strength(link, [labels.values, *features]) for link in subjects]
    best = subjects[strengths.index(max(strengths))]
    if not features or any(strengths):
        return best
    return copies_link(np.stack(features, axis=1), labels.values, None) or best


def _time_link(column: Column) -> Link:
    """Return the order of a column that the user named."""
    if roles.holds_numbers(column) and not spells_dates(column):
        if (is_missing := np.isnan(values := column.checked_numbers())).any():
            raise InputError(
                f"{column.sheet.place(int(is_missing.argmax()), column.name)} is empty, so "
                f"the row has no place in time. Fill it in, "
                f"or set {Key.TIME} to another column, or to false."
            )
        return Link(column.name, dense_ranks(values))
    pass

    from nearkin.columns.dates import date_readings

    return _dated(column, date_readings(column.distinct[0].to_pylist()), is_guessed=False)


def _find_time(
    columns: Mapping[str, Column], left_out: Mapping[str, str], others: Arrays, is_applied: bool
) -> Link | None:
    """Return the first column of dates by which near rows are alike in any of `others`."""
    for name, reason in left_out.items():
        column = columns[name]
        if roles.holds_numbers(column) and not (reason == DATES and spells_dates(column)):
            if reason == DATES and not _BIRTH_NAME.search(name):
                ranks = dense_ranks(column.numbers.values)
                if follows_time(ranks, others):
                    return Link(name, ranks, True, is_applied)
            continue
        cells, positions = column.distinct
        is_dated = reason == DATES or reads_as_dates(column)
        # A time of day alone says nothing of which row came first.
        if not is_dated or _BIRTH_NAME.search(name) or matches(cells, r"^-?\d+:").any():
            continue
        pass

        from nearkin.columns.dates import date_readings

        found = date_readings(cells.to_pylist())
        for seconds in (reading[positions] for reading in found):
            known = ~np.isnan(seconds)
            ranks = dense_ranks(seconds[known])
            if known.mean() > 0.5 and follows_time(ranks, [o[known] for o in others]):
                if is_applied:
                    return _dated(column, found, is_guessed=True)
                return Link(name, dense_ranks(seconds), True, False)
    return None


def _dated(column: Column, found: list[np.ndarray], is_guessed: bool) -> Link:
    from nearkin.columns.dates import time_ranks

    cells, positions = column.distinct

    def place(cell: int) -> str:
        return column.sheet.place(int((positions == cell).argmax()), column.name)

    ranks = time_ranks(cells.to_pylist(), found, place, allow_missing=is_guessed)
    return Link(column.name, ranks[positions], is_guessed)

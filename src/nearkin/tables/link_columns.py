"""Find the columns of a file that say whose a row is, and when."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nearkin.base.errors import InputError
from nearkin.tables import roles
from nearkin.tables.choices import Choices
from nearkin.tables.column import Column, matches
from nearkin.tables.links import ROW_ORDER, Link, follows_time, group_codes
from nearkin.tables.sheet import DATES
from nearkin.tables.table import Role
from nearkin.tables.target import Target

Arrays = Sequence[np.ndarray]

_REPEATING = "an identifier that repeats"

_SUBJECT_NAME = re.compile(
    r"(?i)id|(subject|subj|patient|pat|participant|person|individual|respondent|customer|client"
    r"|user|member|student|employee|household|speaker|animal|account|case)"
    r"[ _.#-]*(id|no|nr|num|number|code|key|name)?\.?|pid|sid|uid|mrn|usubjid"
)
# With fewer values, such a column is a category: a customer's kind, or one of a few shops.
_FEWEST_SUBJECTS, _FEWEST_IDS, _FEWEST_UNNAMED = 5, 10, 20
_LEAST_REPEATED = 0.05
_MOST_TESTED = 64  # features
_MONTHS_OR_QUARTERS = (
    r"(?i)^(\d{4}[-/ ]?(q[1-4]|m\d\d?)|\d{4}[-/]\d\d|[a-z]{3,9}\.?[- ]\d{4}"
    r"|[a-z]{3,9},? (\d\d? [a-z]{3,9}|[a-z]{3,9} \d\d?),? \d{4}.*)$"
)
_BIRTH_NAME = re.compile(r"(?i)birth|born|(^|[ _.])dob($|[ _.])")


def find_links(
    columns: Mapping[str, Column],
    words: Mapping[str, Collection[str]],
    choices: Choices,
    features: Mapping[str, roles.Encoded],
    doubts: Mapping[str, str],
    labels: Target,
) -> tuple[Link | None, Link | None, dict[str, tuple[Role, str]]]:
    """Return the groups, the time, and the new role of each column that was found to give them.

    `doubts` says why the columns that are not `features` would mislead.
    """
    tested = list(features.values())[:_MOST_TESTED]
    group, set_apart = None, dict[str, tuple[Role, str]]()
    if choices.group in columns:
        group = _group_link(columns[str(choices.group)], words[str(choices.group)])
    elif not choices.group:
        others = {n: c for n, c in columns.items() if n not in (choices.target, choices.time)}
        subjects = _find_subjects(others, words, [e.values for e in tested if e.feature.is_number])
        wanted = choices.keep | choices.categorical
        heeded = [link for link in subjects if choices.group is None and link.column not in wanted]
        set_apart = {link.column: ("left out", _REPEATING) for link in heeded}
        if heeded:
            group, set_apart[heeded[0].column] = heeded[0], ("group", _REPEATING)
        elif subjects:
            group = replace(subjects[0], is_heeded=False)

    time: Link | None
    if choices.time in columns:
        time = _time_link(columns[str(choices.time)])
    elif choices.time:
        time = Link(ROW_ORDER, np.arange(len(labels.values)))
    else:
        values = [labels.values, *(e.values for e in tested if e.feature.name not in set_apart)]
        time = _find_time(columns, doubts, values, is_heeded=choices.time is None)
        if time and time.is_heeded:
            set_apart[time.column] = ("time", "dates, and rows near in time are alike")
    return group, time, set_apart


def _group_link(column: Column, words: Collection[str]) -> Link:
    return Link(column.name, group_codes(column.categories(words).codes))


def _find_subjects(
    columns: Mapping[str, Column], words: Mapping[str, Collection[str]], measured: Arrays
) -> list[Link]:
    """Return the identifiers that repeat, the likeliest subject first.

    One with no telling name is known by a measurement that stays the same in each of its groups.
    """
    found = []
    for name, column in columns.items():
        is_subject, is_id = _SUBJECT_NAME.fullmatch(name), roles.ID_NAME.search(name)
        is_text = not roles.holds_numbers(column)
        if not (column.is_whole if (is_subject or is_id) and not is_text else is_text):
            continue
        fewest = _FEWEST_SUBJECTS if is_subject else _FEWEST_IDS if is_id else _FEWEST_UNNAMED
        if not fewest <= len(column.distinct[0]) < len(column.text):
            continue
        if not (is_subject or is_id or matches(column.distinct[0], r"^\pL[\pL_ #-]*\d+$").all()):
            continue
        codes = _group_link(column, words[name]).codes
        sizes = np.bincount(codes)
        repeats = (sizes[codes] > 1).mean() >= _LEAST_REPEATED and 2 * sizes.max() < len(codes)
        if repeats and (is_subject or is_id or _marks_subjects(codes, measured)):
            found.append((not is_subject, len(sizes), Link(name, codes, is_guessed=True)))
    return [link for *_, link in sorted(found, key=lambda entry: entry[:2])]


def _time_link(column: Column) -> Link:
    """Return the order of a column that the user named."""
    if roles.holds_numbers(column):
        if (is_gap := np.isnan(values := column.checked_numbers())).any():
            raise InputError(
                f"{column.sheet.place(int(is_gap.argmax()), column.name)} is empty, so the row has "
                "no place in time. Fill it in, or set split.time to another column, or to false."
            )
        return Link(column.name, np.unique(values, return_inverse=True)[1])
    from nearkin.tables.dates import readings

    return _dated(column, readings(column.distinct[0].to_pylist()), is_guessed=False)


def _find_time(
    columns: Mapping[str, Column], left_out: Mapping[str, str], others: Arrays, is_heeded: bool
) -> Link | None:
    """Return the first column of dates by which near rows are alike in any of `others`."""
    for name, reason in left_out.items():
        column = columns[name]
        if roles.holds_numbers(column):
            known = np.nan_to_num(column.numbers.values, nan=-np.inf)
            ranks = np.unique(known, return_inverse=True)[1] if reason == DATES else None
            if ranks is not None and not _BIRTH_NAME.search(name) and follows_time(ranks, others):
                return Link(name, ranks, True, is_heeded)
            continue
        cells, positions = column.distinct
        is_dated = reason == DATES or matches(cells, _MONTHS_OR_QUARTERS).mean() > 0.9
        # A time of day alone says nothing of which row came first.
        if not is_dated or _BIRTH_NAME.search(name) or matches(cells, r"^-?\d+:").any():
            continue
        from nearkin.tables.dates import readings

        found = readings(cells.to_pylist())
        for seconds in (reading[positions] for reading in found):
            known = ~np.isnan(seconds)
            ranks = np.unique(seconds[known], return_inverse=True)[1]
            if known.mean() > 0.5 and follows_time(ranks, [o[known] for o in others]):
                if is_heeded:
                    return _dated(column, found, is_guessed=True)
                ranks = np.unique(np.nan_to_num(seconds, nan=-np.inf), return_inverse=True)[1]
                return Link(name, ranks, True, False)
    return None


def _dated(column: Column, found: list[np.ndarray], is_guessed: bool) -> Link:
    from nearkin.tables.dates import time_ranks

    cells, positions = column.distinct

    def place(cell: int) -> str:
        return column.sheet.place(int((positions == cell).argmax()), column.name)

    ranks = time_ranks(cells.to_pylist(), found, place, allow_gaps=is_guessed)
    return Link(column.name, ranks[positions], is_guessed)


def _marks_subjects(groups: np.ndarray, measured: Arrays) -> bool:
    firsts = np.unique(groups, return_index=True)[1]
    return any(
        (column[firsts][groups] == column).mean() > 0.99
        and 2 * len(np.unique(column)) > len(firsts)
        for column in measured
    )

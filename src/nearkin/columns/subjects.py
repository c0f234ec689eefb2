"""Find the identifiers that repeat: by their names, or else by how their rows behave."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import centered_ranks
from nearkin.columns import roles
from nearkin.columns.column import Column
from nearkin.columns.serials import MEASURE_NAME
from nearkin.data.link import Link, group_codes
from nearkin.files.cells import matches
from nearkin.splits.related import part_between

Arrays = Sequence[np.ndarray]
Features = Sequence[roles.Encoded]

# These are only hints: an acid is no id, and a family may be a count.
_CODE_NAME = re.compile(
    r"(?i)(id|nr|no|id.?num|code|key|serial|seqn|school|class|firm|family|county|site)$"
)
_PERSON_NAME = re.compile(r"(?i)(full[ _.]?)?name|e-?mail|driver|player|author|child|donor|owner")
_TIME_NAME = re.compile(r"(?i)year|month|week|day|hour|minute|time|period")
_CODES = r"^(\pL[\pL\d_ #-]*\d+|\S+@\S+)$"
# With fewer values, such a column is a category: a customer's kind, or one of a few shops.
_FEWEST_SUBJECTS, _FEWEST_IDS, _FEWEST_UNNAMED = 5, 10, 20
_LEAST_REPEATED = 0.05
# Rows are alike in a column if their groups explain this share of its variance.
_ALIKE = 0.25
_MOST_JUDGED_ROWS = 8000
# A value with more rows than this is seldom a subject, and would be slow to judge.
_MOST_ROWS_EACH = 400


class _Likeness(NamedTuple):
    """For each of some columns."""

    within: np.ndarray  # the share of its variance that the groups explain
    adjacent: np.ndarray  # the correlation of each group's mean with the next group's


def find_subjects(
    columns: Mapping[str, Column],
    words: Mapping[str, Collection[str]],
    features: Features,
    labels: np.ndarray,
) -> list[Link]:
    """Return the identifiers that repeat, the likeliest first. Doubtful ones are not applied."""

    def link_of(name: str, is_sure: bool) -> Link:
        return Link(name, group_link(columns[name], words[name]).codes, True, is_sure)

    found = [link_of(name, True) for name, column in columns.items() if _is_id(column)]
    found = [link for link in found if _repeats(np.bincount(link.codes))]
    # Once the subject is known, a value that is the same on each of its rows is a measurement.
    for encoded in () if found else features:
        if (name := encoded.feature.name) in columns and not any(
            own.search(name) for own in (_TIME_NAME, MEASURE_NAME)
        ):
            judge = _judge_numbers if encoded.feature.is_number else _judge_words
            others = [other for other in features if other is not encoded]
            if (is_sure := judge(columns[name], encoded.values, others, labels)) is not None:
                found.append(link_of(name, is_sure))
    return sorted(
        found,
        key=lambda link: (not roles.SUBJECT_NAME.fullmatch(link.column), link.codes.max()),
    )


def strength(link: Link, columns: Arrays) -> int:
    """Return 2 if a group's rows are much alike in some column, 1 if a little, and otherwise 0."""
    most = _likeness(link.codes, columns).within.max(initial=0)
    return int(most > 0) + int(most > _ALIKE)


def group_link(column: Column, words: Collection[str]) -> Link:
    return Link(column.name, group_codes(column.categories(words).codes))


def _is_id(column: Column) -> bool:
    is_subject = roles.SUBJECT_NAME.fullmatch(column.name)
    if not (is_subject or roles.ID_NAME.search(column.name)):
        return False
    fewest = _FEWEST_SUBJECTS if is_subject else _FEWEST_IDS
    is_code = column.is_whole or not roles.holds_numbers(column)
    return is_code and fewest <= len(column.distinct[0]) < len(column.text)


def _judge_numbers(
    column: Column, values: np.ndarray, others: Features, labels: np.ndarray
) -> bool | None:
    """Return True if the numbers name subjects, False if they might, and otherwise None.

    Rows with the same number are alike whether it names or measures them. Only if it measures
    are rows with the next number alike too.
    """
    is_hinted = bool(_CODE_NAME.search(column.name))
    # A missing value makes the least value NaN, which fails both tests.
    if not (values.min() >= 0 if is_hinted else values.min() in (0, 1, 2)) or not column.is_whole:
        return None
    numbers, sizes = np.unique(values, return_counts=True)
    is_counted_off = 2 * len(numbers) >= numbers[-1] and _are_even(sizes)
    if len(numbers) < _FEWEST_IDS or not (is_hinted or is_counted_off) or not _repeats(sizes):
        return None
    groups = np.searchsorted(numbers, values)
    within, adjacent = _likeness(groups, [labels, *(other.values for other in others)])
    if not (is_alike := within > _ALIKE).any():
        return None
    adjacent = adjacent[is_alike]
    # Subjects are often numbered by treatment or by place, so some columns may follow the numbers.
    if adjacent.min() < 0.35 and np.median(adjacent) < 0.65:
        # If only the labels are alike, the numbers may be kinds of row that decide them.
        return len(numbers) >= _FEWEST_UNNAMED and (is_hinted or bool(is_alike[1:].any()))
    return (is_counted_off and _is_panel(groups, [other.values for other in others])) or None


def _judge_words(
    column: Column, values: np.ndarray, others: Features, labels: np.ndarray
) -> bool | None:
    """The same for categories. The states of a panel might be subjects, or might all come again."""
    groups = group_codes(np.nan_to_num(values, nan=-1))
    if len(sizes := np.bincount(groups)) < _FEWEST_UNNAMED or not _repeats(sizes):
        return None
    is_coded = bool(matches(column.distinct[0], _CODES).mean() > 0.9)
    measured = (other.values for other in others if other.feature.is_number and is_coded)
    if any(_is_fixed(own, groups) and 2 * len(np.unique(own)) > len(sizes) for own in measured):
        return True
    if not _are_even(sizes):
        return None
    within = _likeness(groups, [labels, *(other.values for other in others)]).within
    if 2 * np.count_nonzero(within > _ALIKE) <= len(within):
        return None
    return is_coded or bool(_PERSON_NAME.fullmatch(column.name))


def _is_panel(groups: np.ndarray, features: Arrays) -> bool:
    """Tell whether each group has a treatment of its own, and each of a few occasions once."""
    occasions = (np.unique(feature, return_inverse=True)[1] for feature in features)
    return any(_is_fixed(feature, groups) for feature in features) and any(
        3 * own.max() < len(own) == len(np.unique(groups * len(own) + own)) for own in occasions
    )


def _repeats(sizes: np.ndarray) -> bool:
    """Tell whether groups of these sizes are worth keeping together, and leave room to split."""
    n_rows = sizes.sum()
    return bool(sizes[sizes > 1].sum() >= _LEAST_REPEATED * n_rows and 2 * sizes.max() < n_rows)


def _are_even(sizes: np.ndarray) -> bool:
    return bool(sizes.std() / 0.6 < sizes.mean() <= _MOST_ROWS_EACH)


def _is_fixed(values: np.ndarray, groups: np.ndarray) -> bool:
    """Tell whether each group has one value, but for a few slips."""
    highest = np.full(groups.max() + 1, -np.inf)
    np.fmax.at(highest, groups, values * 1.0)
    return bool((highest[groups] == values).mean() > 0.99)


def _likeness(groups: np.ndarray, columns: Arrays) -> _Likeness:
    """Judge a large table by its first groups."""
    sizes = np.bincount(groups)
    n_judged = max(np.searchsorted(sizes.cumsum(), _MOST_JUDGED_ROWS, "right"), _FEWEST_UNNAMED)
    rows = np.flatnonzero(groups < n_judged)
    _, groups, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    weights, found = np.minimum(sizes[1:], sizes[:-1]), []
    for ranks in (centered_ranks(column[rows]) for column in columns):
        means = np.bincount(groups, ranks) / sizes
        squares = weights @ (means[1:] ** 2 + means[:-1] ** 2)
        adjacent = 2 * weights @ (means[1:] * means[:-1]) / (squares or 1)
        found.append((part_between(groups, sizes, ranks), adjacent))
    return _Likeness(*np.reshape(found, (-1, 2)).T)

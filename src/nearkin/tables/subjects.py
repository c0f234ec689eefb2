"""Find the identifiers that repeat: by their names, or else by how their rows behave."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from nearkin.tables import roles
from nearkin.tables.column import Column, matches
from nearkin.tables.links import Link, centered_ranks, group_codes, part_between

# These are only hints: an acid is no id, and a family may be a count.
_CODE_NAME = re.compile(r"(?i)(id|nr|no|code|key|school|class|firm|family|county|site)$")
_TIME_NAME = re.compile(r"(?i)year|month|week|day|hour|minute|time|period|(^|[ _.])age")
# With fewer values, such a column is a category: a customer's kind, or one of a few shops.
_FEWEST_SUBJECTS, _FEWEST_IDS, _FEWEST_UNNAMED = 5, 10, 20
_LEAST_REPEATED = 0.05
_MOST_JUDGED_ROWS = 20_000


def find_subjects(
    columns: Mapping[str, Column],
    words: Mapping[str, Collection[str]],
    features: Sequence[roles.Encoded],
    labels: np.ndarray,
) -> list[Link]:
    """Return the identifiers that repeat, the likeliest subject first."""
    measured = [encoded.values for encoded in features if encoded.feature.is_number]
    found = []
    for name, column in columns.items():
        is_subject, is_id = roles.SUBJECT_NAME.fullmatch(name), roles.ID_NAME.search(name)
        is_text = not roles.holds_numbers(column)
        if not (column.is_whole if (is_subject or is_id) and not is_text else is_text):
            continue
        fewest = _FEWEST_SUBJECTS if is_subject else _FEWEST_IDS if is_id else _FEWEST_UNNAMED
        if not fewest <= len(column.distinct[0]) < len(column.text):
            continue
        if not (is_subject or is_id or matches(column.distinct[0], r"^\pL[\pL_ #-]*\d+$").all()):
            continue
        codes = group_link(column, words[name]).codes
        sizes = np.bincount(codes)
        if _repeats(sizes) and (is_subject or is_id or _fixes_a_measurement(codes, measured)):
            found.append((not is_subject, len(sizes), Link(name, codes, is_guessed=True)))
    # Once the subject is known, a number that is the same on each of its rows is a measurement.
    for encoded in () if found else features:
        name = encoded.feature.name
        if encoded.feature.is_number and name in columns and columns[name].is_whole:
            others = [labels, *(other.values for other in features if other is not encoded)]
            if _is_numbered_at_will(name, encoded.values, others):
                codes = group_link(columns[name], words[name]).codes
                found.append((True, codes.max() + 1, Link(name, codes, is_guessed=True)))
    return [link for *_, link in sorted(found, key=lambda entry: entry[:2])]


def group_link(column: Column, words: Collection[str]) -> Link:
    return Link(column.name, group_codes(column.categories(words).codes))


def _repeats(sizes: np.ndarray) -> bool:
    """Tell whether groups of these sizes are worth keeping together, and leave room to split."""
    n_rows = sizes.sum()
    return bool(sizes[sizes > 1].sum() >= _LEAST_REPEATED * n_rows and 2 * sizes.max() < n_rows)


def _fixes_a_measurement(groups: np.ndarray, measured: Sequence[np.ndarray]) -> bool:
    firsts = np.unique(groups, return_index=True)[1]
    return any(
        (column[firsts][groups] == column).mean() > 0.99
        and 2 * len(np.unique(column)) > len(firsts)
        for column in measured
    )


def _is_numbered_at_will(name: str, values: np.ndarray, others: Sequence[np.ndarray]) -> bool:
    """Tell whole numbers that name their rows' owners from ones that measure something.

    Rows with the same number are alike either way. Only if it is a measurement are rows with the
    next number alike too.
    """
    is_hinted = bool(_CODE_NAME.search(name))
    # A gap makes the least value NaN, which fails both tests.
    if not (values.min() >= 0 if is_hinted else values.min() in (1, 2)) or _TIME_NAME.search(name):
        return False
    numbers, sizes = np.unique(values, return_counts=True)
    is_counted_off = 2 * len(numbers) >= numbers[-1] and sizes.std() < 0.6 * sizes.mean()
    if len(numbers) < _FEWEST_UNNAMED or not (is_hinted or is_counted_off) or not _repeats(sizes):
        return False
    n_judged = max(
        int(np.searchsorted(sizes.cumsum(), _MOST_JUDGED_ROWS, "right")), _FEWEST_UNNAMED
    )
    rows, sizes = np.flatnonzero(values <= numbers[n_judged - 1]), sizes[:n_judged]
    groups, weights = np.searchsorted(numbers, values[rows]), np.minimum(sizes[1:], sizes[:-1])
    likenesses = []
    for ranks in (centered_ranks(other[rows]) for other in others):
        if part_between(groups, sizes, ranks) > 0.25:
            means = np.bincount(groups, ranks) / sizes
            squares = means[1:] ** 2 + means[:-1] ** 2
            likenesses.append(2 * weights @ (means[1:] * means[:-1]) / (weights @ squares))
    # Subjects are often numbered by treatment or by place, so some columns may follow the numbers.
    return bool(likenesses and min(likenesses) < 0.35 and np.median(likenesses) < 0.65)

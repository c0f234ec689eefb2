"""Find the identifiers that repeat: by their names, or else by how their rows behave."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from nearkin.base.arrays import centered_ranks, dense_ranks
from nearkin.columns.category import categories_of
from nearkin.columns.column import Column, Encoded
from nearkin.columns.identifier import is_named_as_id
from nearkin.columns.number import holds_numbers
from nearkin.data.link import Link, group_codes
from nearkin.splits.related import jagged_share, part_between

_SUBJECT_NAME = re.compile(
    r"(?i)id|(subject|subj|patient|pat|participant|person|individual|respondent|customer|client"
    r"|user|member|student|employee|household|speaker|animal|account|case)"
    r"[ _.#-]*(id|no|nr|num|number|code|key|name)?\.?|pid|sid|uid|mrn|usubjid"
)
# With fewer values, such a column is a category: a customer's kind, or one of a few shops.
_FEWEST_SUBJECTS, _FEWEST_IDS = 5, 10
_LEAST_REPEATED = 0.05
# Rows are alike in a column if their groups explain so much of its variance, or fixed in it.
_ALIKE, _FIXED = 0.25, 0.99
_MOST_SCREENED_ROWS = 50_000


def find_subjects(
    columns: Mapping[str, Column], tested: Mapping[str, Encoded], labels: np.ndarray
) -> list[Link]:
    """Return the identifiers that repeat, the likeliest first. Only named ones are applied.

    Any other column may as well be a store or a postcode that new rows will share. It stays a
    feature, and a check measures how much worse its new values are predicted.
    """
    named = [replace(group_link(c), is_guessed=True) for c in columns.values() if _is_id(c)]
    if named := [link for link in named if _repeats(np.bincount(link.codes))]:
        return sorted(named, key=lambda s: (not _SUBJECT_NAME.fullmatch(s.column), s.codes.max()))
    rows = slice(None, None, len(labels) // _MOST_SCREENED_ROWS + 1)
    ranks = cache(lambda name: centered_ranks(tested[name].values[0][rows]))
    label_ranks, found = centered_ranks(labels[rows]), []
    for name, ((first, *_), (values, *_), _) in tested.items():
        if name not in columns or (first.is_number and not columns[name].is_whole):
            continue
        groups = dense_ranks(values[rows])
        sizes = np.bincount(groups)
        if len(sizes) < _FEWEST_IDS or not _repeats(sizes):
            continue
        # Counts coincide now and then, but numbers that name something repeat as a rule.
        if first.is_number and 2 * len(sizes) > len(groups):
            continue
        share = part_between(groups, sizes, label_ranks)
        # Rows with the next number are alike too if it measures, and not if it names.
        if first.is_number and share:
            share = min(share, jagged_share(groups, label_ranks))
        # Subjects are counted off from 1, and each has a treatment or a birthday of its own.
        may_be_name = not first.is_number or (np.nanmin(values), np.nanmax(values)) == (
            1,
            len(sizes),
        )
        fixed = (part_between(groups, sizes, ranks(o)) > _FIXED for o in tested if o != name)
        if share > _ALIKE or (may_be_name and any(fixed)):
            found.append((share, Link(name, dense_ranks(values), True, False)))
    return [link for _, link in sorted(found, key=lambda pair: -pair[0])]


def strength(link: Link, columns: Sequence[np.ndarray]) -> int:
    """Return 2 if a group's rows are much alike in some column, 1 if a little, and otherwise 0."""
    sizes = np.bincount(link.codes)
    most = max(part_between(link.codes, sizes, centered_ranks(column)) for column in columns)
    return int(most > 0) + int(most > _ALIKE)


def group_link(column: Column) -> Link:
    return Link(column.name, group_codes(categories_of(column)[1]))


def _is_id(column: Column) -> bool:
    is_subject = _SUBJECT_NAME.fullmatch(column.name)
    if not (is_subject or is_named_as_id(column.name)):
        return False
    fewest = _FEWEST_SUBJECTS if is_subject else _FEWEST_IDS
    cells, positions = column.distinct
    return (column.is_whole or not holds_numbers(column)) and fewest <= len(cells) < len(positions)


def _repeats(sizes: np.ndarray) -> bool:
    """Tell whether groups of these sizes are worth keeping together, and leave room to split."""
    n_rows = sizes.sum()
    return bool(sizes[sizes > 1].sum() >= _LEAST_REPEATED * n_rows and 2 * sizes.max() < n_rows)

"""Find the identifiers that repeat: by their names, or else by how their rows behave."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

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
# Rows are alike in a column if their groups explain this share of its variance.
_ALIKE = 0.25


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
    found = []
    for name, encoded in tested.items():
        is_number = encoded.features[0].is_number
        if name in columns and (not is_number or columns[name].is_whole):
            groups = group_codes(dense_ranks(encoded.values[0]))
            share = _share_by_identity(groups, labels, is_number)
            if share > _ALIKE:
                found.append((share, Link(name, groups, True, False)))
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


def _share_by_identity(groups: np.ndarray, labels: np.ndarray, is_ordered: bool) -> float:
    """Return the share of the labels' variance that only knowing the very value explains.

    Rows with the same number are alike whether it names or measures them. Only if it measures
    are rows with the next number alike too.
    """
    sizes = np.bincount(groups)
    if len(sizes) < _FEWEST_IDS or not _repeats(sizes):
        return 0
    ranks = centered_ranks(labels)
    share = part_between(groups, sizes, ranks)
    return min(share, jagged_share(groups, ranks)) if is_ordered and share else share


def _repeats(sizes: np.ndarray) -> bool:
    """Tell whether groups of these sizes are worth keeping together, and leave room to split."""
    n_rows = sizes.sum()
    return bool(sizes[sizes > 1].sum() >= _LEAST_REPEATED * n_rows and 2 * sizes.max() < n_rows)

"""Find the columns that are named as subjects or ids and repeat, and choose the one to group by."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nearkin.columns.category import categories_of
from nearkin.columns.column import Column
from nearkin.columns.identifier import is_named_as_id
from nearkin.columns.number import holds_numbers
from nearkin.data.link import Link, group_codes

_SUBJECT_NAME = re.compile(
    r"(?i)id|(subject|subj|patient|pat|participant|person|individual|respondent|customer|client"
    r"|user|member|student|employee|household|speaker|animal|account|case)"
    r"[ _.#-]*(id|no|nr|num|number|code|key|name)?\.?|pid|sid|uid|mrn|usubjid"
)
_LEAST_REPEATED = 0.05


def named_subjects(columns: Iterable[Column]) -> list[Link]:
    """Return the groups of each such column, the finest first."""
    links = [replace(group_link(column), is_guessed=True) for column in columns if _is_id(column)]
    links = [link for link in links if _repeats(np.bincount(link.codes))]
    return sorted(links, key=lambda link: (-link.codes.max(), link.column))


def group_link(column: Column) -> Link:
    return Link(column.name, group_codes(categories_of(column)[1]))


def lies_within(inner: Link, outer: Link) -> bool:
    """Tell whether each of one link's groups lies in a single group of the other."""
    pairs = inner.codes * (outer.codes.max() + 1) + outer.codes
    return len(np.unique(pairs)) == inner.codes.max() + 1


def _is_id(column: Column) -> bool:
    if not (_SUBJECT_NAME.fullmatch(column.name) or is_named_as_id(column.name)):
        return False
    return column.is_whole or not holds_numbers(column)


def _repeats(sizes: np.ndarray) -> bool:
    """Tell whether groups of these sizes are worth keeping together, and leave room to split."""
    n_rows = sizes.sum()
    return bool(sizes[sizes > 1].sum() >= _LEAST_REPEATED * n_rows and 2 * sizes.max() < n_rows)

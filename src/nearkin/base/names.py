"""Find a column by a name that may differ in case or spacing."""

import itertools
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence

from nearkin.base.errors import InputError, listing
from nearkin.base.text import text_key


def name_key(name: str) -> str:
    """Return what 'Petal Length', 'petal_length' and 'PetalLength' share."""
    return re.sub(r"[ _]", "", text_key(name))


class Names:
    """The names of a table's columns, indexed so that thousands of look-ups stay quick."""

    def __init__(self, names: Sequence[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self._by_key.setdefault(name_key(name), []).append(name)

    def find(self, name: str) -> str | None:
        alike = self._by_key.get(name_key(name), [])
        if name in alike:
            return name
        if len(alike) > 1:
            raise InputError(f"{name} could be column {listing(alike)}. Spell it exactly.")
        return alike[0] if alike else None

    def match(self, wanted: Sequence[str]) -> dict[str, str]:
        """Return the column for each wanted name that has one.

        Where both x and X are wanted, one column cannot stand for the two.
        """
        taken, found = set(wanted), {name: self.find(name) for name in wanted}
        return {
            n: match for n, match in found.items() if match and (match == n or match not in taken)
        }


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name`, or else the first of name_2, name_3, ... that is not taken."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(new for new in itertools.chain([name], numbered) if new not in taken)


def refuse_repeated_names(names: Iterable[str | None]) -> None:
    """A column may have the very name that another gives to one of its further features."""
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(
                f"{name} is the name of a column, and of a part of another. Rename it."
            )

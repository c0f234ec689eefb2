"""The kinds of value that a setting may hold."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def as_list(value: Any) -> Any:
    """Let `drop: Id` stand for `drop: [Id]`, and an empty key for an empty list."""
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    """Let `target: 15` name the column that a file without a header calls "15"."""
    return str(value) if isinstance(value, int | float) else value


def _not_a_switch(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _false_or_text(value: Any) -> Any:
    return False if value is False or value in ("false", "False", "FALSE") else _as_text(value)


def _several(value: Any) -> Any:
    return value if value is None else as_list(value)


def duration_seconds(text: str) -> int | None:
    """Return the length of a duration such as 14d, or None if the text is not one."""
    found = re.fullmatch(r"(\d{1,9}) ?(s|min|h|d|w)", text)
    return int(found[1]) * _SECONDS[found[2]] if found else None


def _rows_or_duration(value: Any) -> Any:
    text = str(value)
    if text.isascii() and text.isdigit():
        return int(text)
    if duration_seconds(text) is None:
        raise ValueError("should be a number of rows, or a time in s, min, h, d or w, such as 14d")
    return text


def one_of(names: Collection[str]) -> BeforeValidator:
    """Accept only the keys of a table that says what each name stands for."""

    def check(value: Any) -> Any:
        if not isinstance(value, str) or value not in names:
            *others, last = map(repr, names)
            raise ValueError(f"should be {', '.join(others)} or {last}")
        return value

    return BeforeValidator(check)


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
type Several[T] = Annotated[
    Annotated[tuple[T, ...], Field(min_length=1)] | None, BeforeValidator(_several)
]
Gap = Annotated[int | str, BeforeValidator(_rows_or_duration)]
# A column's name, or false for none, or None to decide from the table.
ColumnOrNot = Annotated[Literal[False] | str | None, BeforeValidator(_false_or_text)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

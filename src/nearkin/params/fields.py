"""The kinds of value that a setting may hold."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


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
Several = Annotated[Annotated[tuple[T, ...], Field(min_length=1)] | None, BeforeValidator(_several)]
# A column's name, or false for none, or None to decide from the table.
ColumnOrNot = Annotated[Literal[False] | str | None, BeforeValidator(_false_or_text)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

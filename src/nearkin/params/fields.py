"""The kinds of value that a setting may hold."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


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


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
Whole = Annotated[int, BeforeValidator(_not_a_switch)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

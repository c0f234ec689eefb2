"""The settings that say which file to read, and how."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from nearkin.params.choices import Task
from nearkin.params.fields import Section, Text, Texts, Whole
from nearkin.params.keys import Key, SettingError

# Words for the marks that YAML and shells make awkward to write.
MARKS = {"point": ".", "comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}

Percent = Literal["fraction", "number"]
Merge = Literal["slips", "case", "none"]
# One list for every column, or a list for each named column.
Words = dict[Text, Texts] | Texts


def _as_word(value: Any) -> Any:
    return next((word for word, mark in MARKS.items() if mark == value), value)


def _separator(value: str) -> str:
    if value not in MARKS and not (len(value) == 1 and value.isascii() and value not in '"\r\n\0'):
        raise SettingError(
            Key.SEPARATOR, f"is {value!r}, but it should be one character, or tab, or space."
        )
    return value


def _encoding(value: str) -> str:
    try:
        "".encode(value)
        return codecs.lookup(value).name
    except LookupError, ValueError:
        raise SettingError(
            Key.ENCODING, f"is {value!r}, but it should name an encoding, such as cp1251."
        ) from None


class FileParams(Section):
    """How a file is laid out and written. What is None is worked out from the file."""

    sheet: Text | None = None
    skip: Annotated[Whole, Field(ge=0)] | None = None
    header: bool | None = None
    separator: Annotated[str, BeforeValidator(_as_word), AfterValidator(_separator)] | None = None
    decimal: Annotated[Literal["point", "comma"], BeforeValidator(_as_word)] | None = None
    encoding: Annotated[Text, AfterValidator(_encoding)] | None = None


class LoadParams(FileParams):
    path: Text
    target: Text | None
    task: Task | None = None
    drop: Texts = ()
    keep: Texts = ()
    show: Texts = ()
    categorical: Texts = ()
    dates: Texts = ()
    text: Texts = ()
    date_format: Text | None = None
    # Values that stand for a missing value, and words that do not although they often would.
    missing: Words = ()
    not_missing: Words = ()
    percent: Percent = "fraction"
    merge: Merge = "slips"

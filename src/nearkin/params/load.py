"""The settings that say which file to read, and how."""

from nearkin.params.fields import Section, Text, Texts


class LoadParams(Section):
    path: Text
    target: Text | None
    drop: Texts = ()
    keep: Texts = ()
    categorical: Texts = ()
    # Values that stand for a gap: one list for every column, or a list for each named column.
    missing: dict[Text, Texts] | Texts = ()

"""Set values in the text of a params.yaml, and leave its comments and layout alone."""

import re
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from nearkin.params.file import Loader

_COMMENT = re.compile(r"[ \t]+(#.*)")


class _Dumper(yaml.SafeDumper):
    """Quotes all text but plain words and paths, which every version of YAML reads alike."""

    def represent_text(self, text: str) -> yaml.Node:
        is_plain = re.fullmatch(r"[^\W\d_][\w ./-]*", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def with_values(text: str, values: Mapping[str, Any], example: str = "") -> str:
    """Return `text` with each {"section.key": value} set.

    A key or section that it lacks is added, with the comment that the key has in `example`.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    for name, value in values.items():
        text = _with_value(text, name, _in_one_line(value), example)
    return text.replace("\n", newline)


def _with_value(text: str, name: str, value: str, example: str) -> str:
    section, key = name.split(".")
    root: Any = yaml.compose(text, Loader)
    if entry := _entry(root, section, key):
        key_end, end = entry[0].end_mark, _last(entry[1]).end_mark
        comment = _COMMENT.match(text, end.index)
        aligned = _aligned(comment, end.column, key_end.column + len(f": {value}"))
        rest = text[comment.end() if comment else end.index :]
        return f"{text[: key_end.index]}: {value}{aligned}{rest}"

    line = f"{key}: {value}"
    parent = entry[1] if (entry := _entry(root, section)) else root
    if parent.flow_style:
        start = text.index("{", parent.start_mark.index) + 1
        added = f"{section}: {{{line}}}" if parent is root else line
        return f"{text[:start]}{added}, {text[start:]}"

    indent = " " * parent.value[0][0].start_mark.column
    heading, line = (f"\n{indent}{section}:\n", f"  {line}") if parent is root else ("", line)
    line = indent + line
    if entry := _entry(yaml.compose(example, Loader), section, key):
        end = _last(entry[1]).end_mark
        line += _aligned(_COMMENT.match(example, end.index), end.column, len(line))
    start = text.index("\n", _last(parent).end_mark.index - 1) + 1
    return f"{text[:start]}{heading}{line}\n{text[start:]}"


def _entry(node: Any, *keys: str) -> Any:
    """Return the nodes of the key and the value that `keys` lead to, or None."""
    entry = None
    for key in keys:
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        if not (entry := next((pair for pair in entries if pair[0].value == key), None)):
            return None
        node = entry[1]
    return entry


def _last(node: Any) -> Any:
    """Return the node that ends this one, since a block's own end lies past any comments."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node
    return _last(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])


def _aligned(comment: re.Match[str] | None, old_column: int, new_column: int) -> str:
    """Pad a comment so that it stays where it was, although the value now ends elsewhere."""
    if not comment:
        return ""
    return " " * max(1, old_column + comment[0].index("#") - new_column) + comment[1]


def _in_one_line(value: Any) -> str:
    # Inside a list, a lone scalar is quoted as a list's items must be, and ends no document.
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": sys.maxsize}
    return yaml.dump([value], None, _Dumper, default_flow_style=True, **options).strip()[1:-1]

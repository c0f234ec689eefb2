"""Read params.yaml as DVC does, and refuse what DVC would."""

from pathlib import Path
from typing import Any

import yaml

from nearkin.base.errors import InputError
from nearkin.params.sections import Params
from nearkin.params.validate import validated

_NULL, _DATE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:timestamp"


class Loader(yaml.CBaseLoader):
    """Types nothing but null, and leaves the converting to pydantic.

    PyYAML follows YAML 1.1 and DVC 1.2, which disagree on `no`, `010` and `1e-3`. This is
    libyaml's BaseLoader, which reads `[smoker?]` as DVC does; the one in Python needs quotes.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_NULL, _DATE)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if node.tag == _DATE:
            raise _fault(node, f"DVC cannot read a date, so put {node.value} in quotes")
        return None if node.tag == _NULL else super().construct_object(node, deep)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise _fault(key, f'found duplicate key "{key.value}", so remove one')
            seen.add(key.value)
        return mapping


def read_params(path: Path) -> Params:
    return checked_params(parse_params(read_params_text(path)))


def read_params_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which DVC needs. Save it as UTF-8.") from None


def parse_params(text: str) -> Any:
    """Return the text's values, unchecked: every scalar is text or None."""
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = ". Check the indents and brackets, and put text with punctuation in quotes"
        reason = f"{error.problem}{advice if error.context else ''}"
        raise InputError(f"params.yaml is not valid YAML{line}: {reason}.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"params.yaml is not valid YAML: {str(error).splitlines()[0]}.") from None


def checked_params(values: Any) -> Params:
    """Validate a file's values. DVC makes a stage of each test file, and names it after it."""
    params = validated(Params, values)
    if not isinstance(values.get("test", {}).get("files", []), list):
        raise InputError(
            "test.files is not a list, which DVC needs. "
            f"Write `files: [{', '.join(params.test.files)}]`."
        )
    for name in params.test.files:
        if "@" in name:
            raise InputError(f"test.files names {name}, but DVC allows no @ there. Rename it.")
    return params


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)

"""Build settings from values, and word the first fault for the user."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from nearkin.base.errors import InputError, renamed, suggestion
from nearkin.params.fields import Section
from nearkin.params.sections import Params

S = TypeVar("S", bound=Section)


def validated(model: type[S], values: Any, names: Mapping[str, str] | None = None) -> S:
    """Build `model` from `values`, or raise the first fault as a sentence.

    `names` maps a key such as "sweep.k_max" to what the caller's user knows it as.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A mistyped key also shows up as a missing one, and the typo is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_sentence(model, fault, names or {})) from None


def params_from_arguments(arguments: Mapping[str, tuple[str, Any]]) -> Params:
    """Build params from a caller's arguments, each given as {key: (its own name, value)}."""
    sections: dict[str, dict[str, Any]] = {"load": {"path": "", "target": None}}
    for key, (_, value) in arguments.items():
        section, field = key.split(".")
        sections.setdefault(section, {})[field] = value
    return validated(Params, sections, {key: name for key, (name, _) in arguments.items()})


def _sentence(model: type[Section], fault: Mapping[str, Any], names: Mapping[str, str]) -> str:
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return renamed(str(cause), names)
    keys: list[str] = []
    known: Mapping[str, Any] = model.model_fields
    for part in fault["loc"]:
        if part not in known:
            break
        keys.append(part)
        known = getattr(known[part].annotation, "model_fields", {})
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        typo = str(fault["loc"][-1])
        return f"{'.'.join([*keys, typo])} is not a setting. {suggestion(typo, known)}"
    key = ".".join(keys) or "params.yaml"
    key = names.get(key, key)
    if fault["type"] == "missing":
        return f"{key} is missing. Add it to params.yaml."
    demand = {
        "model_type": "should hold `key: value` lines",
        "too_short": "should list at least one value",
        "too_long": "should list at most one value",
        "int_parsing": "should be a whole number",
        "int_from_float": "should be a whole number",
        "int_type": "should be a whole number",
        "float_parsing": "should be a number",
        "bool_parsing": "should be true or false",
    }.get(fault["type"], fault["msg"].removeprefix("Input ").removeprefix("Value error, "))
    if key.endswith(("class_weight", "class-weight")):
        demand = "should be balanced, or give classes a cost above 0, as in {Yes: 5}"
    return f"{key} is {_as_written(fault['input'])[:60]}, but it {demand}."


def _as_written(value: Any) -> str:
    """params.yaml gives its numbers as text, and quotes would make that look like the fault."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\.?\d[\d.e+-]*", value):
        return value
    return "empty" if value is None else repr(value)

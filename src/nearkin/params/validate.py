"""Build settings from values, and word the first fault for the user."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from nearkin.base.errors import InputError, suggestion
from nearkin.params.fields import Section
from nearkin.params.keys import Key, SettingError, Settings
from nearkin.params.sections import Params


def validated[S: Section](model: type[S], values: Any) -> S:
    """Build `model` from `values`, or raise the first fault as a sentence."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A mistyped key also shows up as a missing one, and the typo is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise _error(model, fault) from None


def params_from(settings: Settings) -> Params:
    """Return the params that have these settings, and the defaults of the others."""
    sections: dict[str, dict[str, Any]] = {"load": {"path": "", "target": None}}
    for key, value in settings.items():
        sections.setdefault(key.section, {})[key.field] = value
    return validated(Params, sections)


def _error(model: type[Section], fault: Mapping[str, Any]) -> InputError:
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return cause
    keys: list[str] = []
    known: Mapping[str, Any] = model.model_fields
    for part in fault["loc"]:
        if part not in known:
            break
        keys.append(part)
        known = getattr(known[part].annotation, "model_fields", {})
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        typo = str(fault["loc"][-1])
        return InputError(f"{'.'.join([*keys, typo])} is not a setting. {suggestion(typo, known)}")
    name = ".".join(keys) or "params.yaml"
    key = Key.find(name)
    if fault["type"] == "missing":
        return InputError(f"{name} is missing. Add it to params.yaml.")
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
    if key is Key.CLASS_WEIGHT:
        demand = "should be balanced, or give classes a cost above 0, as in {Yes: 5}"
    problem = f"is {_as_written(fault['input'])[:60]}, but it {demand}."
    return SettingError(key, problem) if key else InputError(f"{name} {problem}")


def _as_written(value: Any) -> str:
    """params.yaml gives its numbers as text, and quotes would make that look like the fault."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\.?\d[\d.e+-]*", value):
        return value
    return "empty" if value is None else repr(value)

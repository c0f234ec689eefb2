"""params.yaml as validated models. The command and the estimators build the same ones."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from nearkin.errors import InputError, suggestion

MAX_K = 10_000
MAX_SPLITS = 10_000

DistanceName = Literal["euclidean", "manhattan", "minkowski", "chebyshev", "hamming"]
ScaleMethod = Literal["minmax", "standard", "robust", "none"]
Weights = Literal["uniform", "distance"]
Ties = Literal["shared", "first"]
Score = Literal["accuracy", "balanced_accuracy", "f1_macro"]
Rule = Literal["best", "one_std_err"]


def _as_list(value: Any) -> Any:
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
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
K = Annotated[Whole, Field(ge=1, le=MAX_K)]
Power = Annotated[float, Field(ge=1, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class LoadParams(Section):
    path: Text
    target: Text | None
    drop: Texts = ()
    keep: Texts = ()
    categorical: Texts = ()
    # Values that stand for a gap: one list for every column, or a list for each named column.
    missing: dict[Text, Texts] | Texts = ()


class ScaleParams(Section):
    method: ScaleMethod = "minmax"


class ImputeParams(Section):
    k: K = 5


class SplitParams(Section):
    method: Literal["repeated", "kfold", "leave_one_out"] = "repeated"
    n_splits: Annotated[Whole, Field(ge=1, le=MAX_SPLITS)] = 10
    test_size: Annotated[float, Field(gt=0, lt=1)] = 0.3
    n_folds: Annotated[Whole, Field(ge=2, le=MAX_SPLITS)] = 5
    stratify: bool = True
    group: Text | None = None
    seed: Annotated[Whole, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _whole_repeats(self) -> Self:
        if self.method == "kfold" and self.n_splits % self.n_folds:
            raise InputError(
                f"split.n_splits is {self.n_splits}, but kfold makes {self.n_folds} splits in each "
                f"repeat. Set it to a multiple of split.n_folds, such as {2 * self.n_folds}."
            )
        return self


class SweepParams(Section):
    k_min: K = 1
    k_max: K = 15
    k_step: K = 1
    distances: Annotated[
        tuple[DistanceName, ...], Field(min_length=1), BeforeValidator(_as_list)
    ] = ("euclidean",)
    p: Power = 3
    weights: Annotated[tuple[Weights, ...], Field(min_length=1), BeforeValidator(_as_list)] = (
        "uniform",
    )
    class_weight: Literal["balanced"] | None = None
    ties: Ties = "shared"

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.k_min > self.k_max:
            raise InputError(
                f"sweep.k_min is {self.k_min}, above sweep.k_max, which is {self.k_max}. "
                "Lower the first or raise the second."
            )
        return self

    @property
    def ks(self) -> range:
        return range(self.k_min, self.k_max + 1, self.k_step)


class SelectParams(Section):
    score: Score = "accuracy"
    rule: Rule = "best"


class EvaluateParams(Section):
    fixed_k: K = 5


class TestParams(Section):
    files: Annotated[Texts, Field(max_length=1)] = ()


class ModelSettings(Section):
    """The one candidate that a final model uses, and how it prepares its rows."""

    k: Annotated[Whole, Field(ge=1)]
    distance: DistanceName
    p: Power
    weights: Weights
    class_weight: Literal["balanced"] | None
    ties: Ties
    scale: ScaleMethod
    impute_k: K


class Params(Section):
    load: LoadParams
    scale: ScaleParams = Field(default_factory=ScaleParams)
    impute: ImputeParams = Field(default_factory=ImputeParams)
    split: SplitParams = Field(default_factory=SplitParams)
    sweep: SweepParams = Field(default_factory=SweepParams)
    select_k: SelectParams = Field(default_factory=SelectParams)
    evaluate: EvaluateParams = Field(default_factory=EvaluateParams)
    test: TestParams = Field(default_factory=TestParams)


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


def read_params(path: Path) -> Params:
    # DVC reads YAML 1.2 with this library. PyYAML would disagree with it on `no` and `010`.
    from ruamel.yaml import YAML

    try:
        values = YAML(typ="safe", pure=True).load(path)
    except OSError:
        raise
    except Exception as error:  # The parser's constructors raise errors of many types.
        reason = " ".join(str(error).split("\n\n")[0].split())
        raise InputError(f"{path} is not valid YAML: {reason}.") from None
    return validated(Params, values)


def _sentence(model: type[Section], fault: Mapping[str, Any], names: Mapping[str, str]) -> str:
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return re.sub(r"\w+\.\w+", lambda key: names.get(key[0], key[0]), str(cause))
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
    }.get(fault["type"], fault["msg"].removeprefix("Input "))
    given = "empty" if fault["input"] is None else repr(fault["input"])[:60]
    return f"{key} is {given}, but it {demand}."

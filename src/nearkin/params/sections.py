"""params.yaml as validated models. The command and the estimators build the same ones."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from nearkin.errors import InputError
from nearkin.params.fields import Section, Text, Texts, Whole, as_list
from nearkin.params.load import LoadParams

MAX_K = 10_000
MAX_SPLITS = 10_000

DistanceName = Literal["euclidean", "manhattan", "minkowski", "chebyshev", "hamming"]
ScaleMethod = Literal["minmax", "standard", "robust", "none"]
Weights = Literal["uniform", "distance"]
Ties = Literal["shared", "first"]
Score = Literal["accuracy", "balanced_accuracy", "f1_macro"]
Rule = Literal["best", "one_std_err"]


K = Annotated[Whole, Field(ge=1, le=MAX_K)]
Power = Annotated[float, Field(ge=1, allow_inf_nan=False)]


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
        tuple[DistanceName, ...], Field(min_length=1), BeforeValidator(as_list)
    ] = ("euclidean",)
    p: Power = 3
    weights: Annotated[tuple[Weights, ...], Field(min_length=1), BeforeValidator(as_list)] = (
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

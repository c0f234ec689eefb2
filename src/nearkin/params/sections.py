"""params.yaml as validated models. The command and the estimators build the same ones."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from nearkin.base.scores import SCORES
from nearkin.params.choices import VARIANTS, WEIGHTINGS, DistanceName, Rule, ScaleMethod, Ties
from nearkin.params.fields import ColumnOrNot, Gap, Section, Several, Texts, Whole, as_list, one_of
from nearkin.params.keys import Key, SettingError
from nearkin.params.load import LoadParams

MAX_K = 10_000
MAX_SPLITS = 10_000

VariantName = Annotated[str, one_of(VARIANTS)]
Weights = Annotated[str, one_of(WEIGHTINGS)]
ScoreName = Annotated[str, one_of(SCORES)]
Peer = Literal["linear", "forest", "boosting"]
K = Annotated[Whole, Field(ge=1, le=MAX_K)]
Power = Annotated[float, Field(ge=1, allow_inf_nan=False)]
Cost = Annotated[float, Field(gt=1e-100, lt=1e100)]


class ScaleParams(Section):
    method: ScaleMethod = "minmax"


class ImputeParams(Section):
    k: K = 5


class SplitParams(Section):
    method: Literal["repeated", "kfold", "leave_one_out"] = "repeated"
    n_splits: Annotated[Whole, Field(ge=1, le=MAX_SPLITS)] | None = None
    test_size: Annotated[float, Field(gt=0, lt=1)] = 0.3
    n_folds: Annotated[Whole, Field(ge=2, le=MAX_SPLITS)] = 5
    stratify: bool = True
    group: ColumnOrNot = None
    time: ColumnOrNot = None
    gap: Gap = 0
    seed: Annotated[Whole, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _whole_repeats(self) -> Self:
        if self.method == "kfold" and self.n_splits and self.n_splits % self.n_folds:
            raise SettingError(
                Key.N_SPLITS,
                f"is {self.n_splits}, but kfold makes {self.n_folds} splits in each "
                f"repeat. Set it to a multiple of {Key.N_FOLDS}, such as {2 * self.n_folds}.",
            )
        return self


class SweepParams(Section):
    """None stands for what suits each variant, and for all the variants that the table allows."""

    variants: Several[VariantName] = ("plain",)
    k_min: K = 1
    k_max: K | None = None
    k_step: K | Literal["auto"] | None = None
    distances: Several[DistanceName] = None
    p: Power = 2
    weights: Several[Weights] = None
    class_weight: Literal["balanced"] | dict[str, Cost] | None = None
    log_target: bool | None = None
    boost: bool | None = None
    ties: Ties = "shared"

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.k_max and self.k_min > self.k_max:
            raise SettingError(
                Key.K_MIN,
                f"is {self.k_min}, above {Key.K_MAX}, which is {self.k_max}. "
                "Lower the first or raise the second.",
            )
        return self

    @property
    def may_learn(self) -> bool:
        return any(VARIANTS[name].is_learned for name in self.variants or VARIANTS)


class SelectParams(Section):
    score: ScoreName | None = None
    rule: Rule = "best"


class EvaluateParams(Section):
    fixed_k: K = 5
    by: Texts = ()
    compare: Annotated[tuple[Peer, ...], BeforeValidator(as_list)] = ()


class TestParams(Section):
    files: Annotated[Texts, Field(max_length=1)] = ()


class TrendForm(NamedTuple):
    """The settings that only the adjusted variant has. Each form is a trend of its own."""

    log_target: bool = False
    boost: bool = False


class Candidate(Section):
    """What a sweep compares, at each k."""

    variant: VariantName = "plain"
    distance: DistanceName
    p: Power
    weights: Weights
    log_target: bool = False
    boost: bool = False

    @property
    def names(self) -> dict[str, str]:
        """What tells it from the other candidates of a sweep, which all have one p."""
        return self.model_dump(include=Candidate.model_fields.keys() - {"p", *TrendForm._fields})

    @property
    def trend_form(self) -> TrendForm:
        return TrendForm(self.log_target, self.boost)

    @property
    def rung(self) -> str:
        """Its name among the variants, where they are ranked."""
        return f"{self.variant}, boosted" if self.boost else self.variant


class Method(Section):
    """What all of a sweep's candidates share. Costs by class belong to the target."""

    class_weight: Literal["balanced"] | None
    ties: Ties
    scale: ScaleMethod
    impute_k: K


class ModelSettings(Candidate, Method):
    k: Annotated[Whole, Field(ge=1)]


class Params(Section):
    load: LoadParams
    scale: ScaleParams = Field(default_factory=ScaleParams)
    impute: ImputeParams = Field(default_factory=ImputeParams)
    split: SplitParams = Field(default_factory=SplitParams)
    sweep: SweepParams = Field(default_factory=SweepParams)
    select_k: SelectParams = Field(default_factory=SelectParams)
    evaluate: EvaluateParams = Field(default_factory=EvaluateParams)
    test: TestParams = Field(default_factory=TestParams)

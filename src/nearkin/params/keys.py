"""Each setting's name in every interface. A message names a setting as its reader knows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any, Literal

from nearkin.base.errors import InputError

Interface = Literal["pipeline", "command", "function", "estimator"]
_interface: ContextVar[Interface] = ContextVar("interface", default="pipeline")


class Key(Enum):
    """The key in params.yaml, the option, the function's argument, and the estimators' parameter.

    A name that is left out is the same as the one before it.
    """

    PATH = "load.path"
    TARGET = "load.target"
    TASK = "load.task"
    DROP = "load.drop"
    KEEP = "load.keep"
    SHOW = "load.show"
    CATEGORICAL = "load.categorical"
    DATES = "load.dates"
    TEXT = "load.text"
    DATE_FORMAT = "load.date_format"
    MISSING = "load.missing"
    NOT_MISSING = "load.not_missing"
    PERCENT = "load.percent"
    MERGE = "load.merge"
    SHEET = "load.sheet"
    SKIP = "load.skip"
    HEADER = "load.header"
    SEPARATOR = "load.separator"
    DECIMAL = "load.decimal"
    ENCODING = "load.encoding"
    SCALE = "scale.method", "scale"
    IMPUTE_K = "impute.k", "k", "impute_k"
    METHOD = "split.method"
    N_SPLITS = "split.n_splits", "splits", "splits", "cv"
    TEST_SIZE = "split.test_size"
    N_FOLDS = "split.n_folds", "folds"
    STRATIFY = "split.stratify"
    GROUP = "split.group", "group", "groups"
    TIME = "split.time"
    GAP = "split.gap"
    SEED = "split.seed", "seed", "seed", "random_state"
    VARIANTS = "sweep.variants", "variant"
    K_MIN = "sweep.k_min"
    K_MAX = "sweep.k_max"
    K_STEP = "sweep.k_step"
    K = "k", "", "k", "n_neighbors"  # Python lists the values, in place of the three above.
    DISTANCES = "sweep.distances", "distance", "distance", "metric"
    P = "sweep.p"
    WEIGHTS = "sweep.weights"
    CLASS_WEIGHT = "sweep.class_weight"
    LOG_TARGET = "sweep.log_target"
    BOOST = "sweep.boost"
    TIES = "sweep.ties"
    SCORE = "select_k.score", "score", "score", "scoring"
    RULE = "select_k.rule"
    BY = "evaluate.by"
    COMPARE = "evaluate.compare"

    def __init__(
        self, path: str, option: str | None = None, argument: str = "", parameter: str = ""
    ) -> None:
        self.path = path
        self.section, _, self.field = path.rpartition(".")
        self.option = self.field if option is None else option
        self.argument = argument or self.option
        self.parameter = parameter or self.argument

    def __str__(self) -> str:
        return {
            "pipeline": self.path,
            "command": "--" + self.option.replace("_", "-"),
            "function": self.argument,
            "estimator": self.parameter,
        }[_interface.get()]

    @classmethod
    def find(cls, name: str) -> Key | None:
        """Return the setting with this key or argument. A model's settings have the latter."""
        return next((key for key in cls if name in (key.path, key.argument)), None)

    @property
    def turn_off(self) -> str:
        """The words that tell the user to make this setting false."""
        if _interface.get() in ("function", "estimator"):
            return f"set {self} to False"
        if _interface.get() == "command" and self is Key.HEADER:
            return "give --no-header"
        return f"set {self} to false"


Settings = dict[Key, Any]


class SettingError(InputError):
    """One setting's value cannot be used. The message starts with its name."""

    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(f"{key} {problem}")
        self.key = key

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot know which interface the name was for."""
        return InputError, self.args


@contextmanager
def interface(name: Interface) -> Iterator[None]:
    """Name the settings as this interface does, in any message that is made meanwhile."""
    token = _interface.set(name)
    try:
        yield
    finally:
        _interface.reset(token)

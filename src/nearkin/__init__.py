"""Exact, fast k-nearest neighbors for tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearkin.base.errors import InputError
from nearkin.base.version import __version__ as __version__

if TYPE_CHECKING:
    from nearkin.api.result import Sweep
    from nearkin.api.sweep import sweep_k
    from nearkin.api.tuned import KNNClassifierCV, KNNRegressorCV
    from nearkin.columns.read_table import read_table
    from nearkin.estimators.classifier import KNNClassifier
    from nearkin.estimators.imputer import KNNImputer
    from nearkin.estimators.regressor import KNNRegressor
    from nearkin.estimators.saved import load_model

__all__ = [
    "InputError",
    "KNNClassifier",
    "KNNClassifierCV",
    "KNNImputer",
    "KNNRegressor",
    "KNNRegressorCV",
    "Sweep",
    "load_model",
    "read_table",
    "sweep_k",
]

_MODULES = {
    "KNNClassifier": "estimators.classifier",
    "KNNClassifierCV": "api.tuned",
    "KNNImputer": "estimators.imputer",
    "KNNRegressor": "estimators.regressor",
    "KNNRegressorCV": "api.tuned",
    "Sweep": "api.result",
    "load_model": "estimators.saved",
    "read_table": "columns.read_table",
    "sweep_k": "api.sweep",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and the stages load only what they need."""
    if name not in _MODULES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    return getattr(import_module(f"nearkin.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

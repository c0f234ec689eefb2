"""Exact, fast k-nearest neighbors for tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearkin.errors import InputError
from nearkin.version import __version__ as __version__

if TYPE_CHECKING:
    from nearkin.api.result import Sweep
    from nearkin.api.sweep import sweep_k
    from nearkin.estimators.classifier import KNNClassifier, KNNClassifierCV, load_model
    from nearkin.estimators.imputer import KNNImputer
    from nearkin.tables.frame import read_table

__all__ = [
    "InputError",
    "KNNClassifier",
    "KNNClassifierCV",
    "KNNImputer",
    "Sweep",
    "load_model",
    "read_table",
    "sweep_k",
]

_MODULES = {
    "KNNClassifier": "estimators.classifier",
    "KNNClassifierCV": "estimators.classifier",
    "KNNImputer": "estimators.imputer",
    "Sweep": "api.result",
    "load_model": "estimators.classifier",
    "read_table": "tables.frame",
    "sweep_k": "api.sweep",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and the stages load only what they need."""
    if name not in _MODULES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    return getattr(import_module(f"nearkin.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

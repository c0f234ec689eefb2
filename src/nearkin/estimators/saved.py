"""Give a model that was fitted elsewhere the face of an estimator."""

import os
from pathlib import Path

import numpy as np

from nearkin.estimators.classifier import KNNClassifier
from nearkin.estimators.regressor import KNNRegressor
from nearkin.model.file import read_model
from nearkin.model.model import Model
from nearkin.params.keys import Key


def load_model(path: str | os.PathLike[str]) -> KNNClassifier | KNNRegressor:
    """Return a model that the pipeline saved, as a fitted estimator. Any classes are text."""
    return as_estimator(read_model(Path(path)))


def as_estimator(
    model: Model, classes: np.ndarray | None = None, is_named: bool = True
) -> KNNClassifier | KNNRegressor:
    target = model.dataset.target
    settings = dict(model.settings)
    arguments = {key.parameter: settings[key.argument] for key in Key if key.argument in settings}
    if target.task == "numbers":
        del arguments["class_weight"]
        return KNNRegressor(**arguments)._adopt(model, None, is_named)
    del arguments["log_target"]
    classes = np.array(target.names, object) if classes is None else classes
    if target.costs:
        arguments["class_weight"] = dict(zip(classes.tolist(), target.costs, strict=True))
    return KNNClassifier(**arguments)._adopt(model, classes, is_named)

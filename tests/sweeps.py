"""Reach a sweep's own predictions, which the public API keeps to itself."""

import numpy as np

from nearkin.api.result import Sweep
from nearkin.columns.load import load_table
from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.data.feature import Feature
from nearkin.data.numbers import Numbers
from nearkin.model.file import save_model
from nearkin.model.model import Model, Source
from nearkin.neighbors.threads import Threads
from nearkin.params.keys import Key
from nearkin.params.sections import Params
from nearkin.params.validate import params_from
from nearkin.selection.plan import make_plan
from nearkin.selection.setup import SweepSetup, Workers
from nearkin.selection.sweep import predict_validations
from nearkin.splits.draw import splits_for


def dataset_of(labels, values=None, categorical=(), **links):
    """Labels that are floats are numbers, and any others are classes."""
    labels = np.array(list(labels))
    names, codes = np.unique(labels, return_inverse=True)
    target = Classes(codes.astype(np.int32), tuple(map(str, names)))
    values = np.arange(len(codes), dtype=float)[:, None] if values is None else values
    features = tuple(
        Feature(f"x{j}", "category", tuple("0123456789")) if j in categorical else Feature(f"x{j}")
        for j in range(values.shape[1])
    )
    return Dataset(
        features, values, Numbers(labels) if labels.dtype.kind == "f" else target, **links
    )


def predictions_of(dataset, splits, ks, scale="minmax", distance=None, **sweep):
    """Return the predictions (n_candidates, n_validations, n_ks)."""
    params = Params(
        load={"path": "", "target": None},
        scale={"method": scale},
        sweep={"distances": distance, **sweep},
    )
    plan = make_plan(dataset, splits, params, ks)
    return predict_validations(SweepSetup.of(dataset, splits, plan, Workers())).values


def sweep_file(frame, folder, **settings):
    """Sweep a table as a file, whose target is y. Return the sweep, and the saved model's path."""
    frame.to_csv(folder / "table.csv", index=False)
    named = {Key.PATH: str(folder / "table.csv"), Key.TARGET: "y", Key.VARIANTS: None}
    params = params_from(named | {Key[name.upper()]: value for name, value in settings.items()})
    table = load_table(params.load, params.split, params.sweep.may_learn)
    dataset = Dataset.of(table).with_costs(params.sweep.class_weight)
    splits = splits_for(dataset, params)
    setup = SweepSetup.of(dataset, splits, make_plan(dataset, splits, params), Workers())
    sweep = Sweep(setup, params.select_k, "command")
    winner = setup.plan.model_settings(sweep._winner, sweep.best_k)
    model = Model.fit(dataset, winner, Source.of(table), Threads())
    save_model(sweep._validation.finished(model, sweep._trials), folder / "model.nearkin")
    return sweep, folder / "model.nearkin"

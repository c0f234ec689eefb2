"""`nearkin sweep`."""

import json
from pathlib import Path
from typing import Any

from nearkin.api.result import Sweep
from nearkin.base.errors import printable, tell
from nearkin.columns.load import load_table
from nearkin.data.dataset import Dataset
from nearkin.params.keys import Key, Settings
from nearkin.params.validate import params_from
from nearkin.selection.plan import make_plan, plan_notes
from nearkin.selection.setup import SweepSetup, Workers
from nearkin.splits.draw import splits_for
from nearkin.splits.notes import split_notes


def run_sweep(file: Path, settings: Settings, scheduler: str | None, as_json: bool) -> None:
    params = params_from(settings | {Key.PATH: str(file)})
    table = load_table(params.load, params.split, params.sweep.may_learn)
    dataset = Dataset.of(table).with_costs(params.sweep.class_weight)
    splits = splits_for(dataset, params)
    plan = make_plan(dataset, splits, params)
    notes = [
        *table.notes,
        *split_notes(dataset, splits),
        *plan_notes(plan, dataset, splits, params),
    ]
    tell(f"Read {table.description}.", *notes)

    result = Sweep(
        SweepSetup.of(dataset, splits, plan, Workers(scheduler=scheduler)),
        params.select_k,
        "command",
        with_row_order=params.split.time is not False,
    )
    if as_json:
        about = {"n_rows": len(dataset), "features": list(dataset.columns)}
        doubts: dict[str, Any] = {
            "interval": result.interval,
            "plateau": result.plateau,
            "checks": result.checks,
        }
        doubts["estimate_known"], doubts["estimate_new"] = (
            result.estimate_known,
            result.estimate_new,
        )
        doubts["contrasts"] = result.contrasts
        print(json.dumps(result.summary | doubts | about | {"task": result.task}))
    else:
        print(printable(repr(result)))

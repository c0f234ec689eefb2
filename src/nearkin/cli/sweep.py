"""`nearkin sweep`."""

import json

from nearkin.api.result import Sweep
from nearkin.base.errors import printable, tell
from nearkin.cli.options import OPTIONS, Arguments, with_option_names
from nearkin.evaluation.validation import Swept
from nearkin.features.dataset import Dataset
from nearkin.params.validate import params_from_arguments
from nearkin.selection.draw import split_notes, splits_for
from nearkin.selection.plan import make_plan, plan_notes, with_costs
from nearkin.tables.load import load_table


def run_sweep(arguments: Arguments, scheduler: str | None, as_json: bool) -> None:
    params = params_from_arguments(arguments)
    table = load_table(params.load, params.split)
    dataset = with_costs(Dataset.of(table), params.sweep.class_weight)
    splits = splits_for(dataset, params)
    plan = make_plan(dataset, splits, params)
    notes = [
        *table.notes,
        *split_notes(dataset, splits),
        *plan_notes(plan, dataset, splits, params),
    ]
    tell(f"Read {table.description}.", *map(with_option_names, notes))

    result = Sweep(
        Swept(dataset, splits, plan, scheduler=scheduler), params.select_k, names=OPTIONS
    )
    if as_json:
        about = {"n_rows": len(dataset), "features": [feature.name for feature in table.features]}
        doubts = {"interval": result.interval, "plateau": result.plateau, "checks": result.checks}
        print(json.dumps(result.summary | doubts | about | {"task": result.task}))
    else:
        print(printable(repr(result)))

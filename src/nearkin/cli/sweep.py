"""`nearkin sweep`."""

import json

from nearkin.api.result import Sweep
from nearkin.cli.options import Arguments, with_option_names
from nearkin.errors import printable, tell
from nearkin.features.dataset import Dataset
from nearkin.params.validate import params_from_arguments
from nearkin.selection.plan import Plan
from nearkin.selection.splits import draw_splits, split_notes
from nearkin.tables.load import load_table


def run_sweep(arguments: Arguments, fit_k_max: bool, scheduler: str | None, as_json: bool) -> None:
    params = params_from_arguments(arguments)
    table = load_table(params.load, params.split.group)
    dataset = Dataset.of(table)
    splits = draw_splits(dataset, params.split)
    ks = [k for k in params.sweep.ks if k <= splits.n_training.min()] if fit_k_max else []
    plan = Plan.of(params, ks, k_name="--k-max")
    plan.check(dataset, splits)
    notes = [*table.notes, *split_notes(dataset, splits)]
    tell(f"Read {table.description}.", *map(with_option_names, notes))

    result = Sweep(dataset, splits, plan, params.select_k, scheduler=scheduler)
    if as_json:
        about = {"n_rows": len(dataset), "features": [feature.name for feature in table.features]}
        doubts = {"interval": result.interval, "plateau": result.plateau, "checks": result.checks}
        print(json.dumps(result.summary | doubts | about))
    else:
        print(printable(repr(result)))

"""The validation predictions, gathered by row: for the user to sort, and to find the hard ones."""

from dataclasses import replace

import numpy as np

from nearkin.base.names import unused_name
from nearkin.evaluation.findings import HardRow, Neighbor
from nearkin.evaluation.validation import Validation, validate
from nearkin.model.model import Model
from nearkin.model.nearest import nearest_rows
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import Candidate
from nearkin.selection.setup import SweepSetup
from nearkin.splits.splits import HeldOut

_N_HARD_ROWS, _N_NEIGHBORS = 10, 5


def validation_table(
    setup: SweepSetup, candidate: Candidate, validation: Validation, model: Model
) -> dict[str, np.ndarray]:
    """Return the columns of validation.csv. Rows that no split can validate are masked."""
    validation = _with_the_rest(setup, candidate, validation)
    target, times = validation.target, validation.times_validated
    places = (np.cumsum(times > 0) - 1).clip(0)
    predicted = replace(target, values=validation.predictions.values)
    usual = predicted.by_group(places[validation.rows]).values[places]
    columns = {"prediction": target.decoded(usual), **validation.row_columns(usual)}
    columns = {name: np.ma.array(column, mask=times == 0) for name, column in columns.items()}
    columns = {"actual": target.decoded(target.values), **columns, "times_validated": times}
    return {unused_name(model.source.id_column or "row", columns): model.source.ids, **columns}


def hard_rows(validation: Validation, model: Model) -> list[HardRow]:
    target, ids, times = validation.target, model.source.ids, validation.times_validated
    misses = validation.misses()
    hardest = np.lexsort((times, -misses))[:_N_HARD_ROWS]
    if not len(hardest := hardest[misses[hardest] > 0]):
        return []
    k = min(_N_NEIGHBORS, len(times) - 1)
    distances, found = nearest_rows(model, model.complete[hardest], k, Threads(), hardest)
    return [
        HardRow(
            str(ids[row]),
            target.text(target.values[row]),
            validation.verdict(row),
            [
                Neighbor(str(ids[other]), target.text(target.values[other]), float(f"{far:.3g}"))
                for other, far in zip(found[number], distances[number], strict=True)
            ],
        )
        for number, row in enumerate(hardest)
    ]


def _with_the_rest(setup: SweepSetup, candidate: Candidate, validation: Validation) -> Validation:
    """Hold out, in one more split, the few rows that chance kept out of all the others."""
    rest, k = (validation.times_validated == 0)[:, None], validation.k
    if setup.dataset.times is not None or not 0 < rest.mean() < 0.4 or (~rest).sum() < k:
        return validation
    alone = SweepSetup.of(setup.dataset, HeldOut(~rest, rest), setup.plan, setup.workers)
    return validation.joined(*validate(alone, candidate, [k], None, validation.calibration))

"""The validation predictions, gathered by row: for the user to sort, and to find the hard ones."""

from dataclasses import replace

import numpy as np

from nearkin.base.errors import count
from nearkin.base.predictions import Predictions
from nearkin.evaluation.findings import HardRow, Neighbor
from nearkin.evaluation.validation import Swept, Validation
from nearkin.model.model import Model
from nearkin.model.nearest import nearest_rows
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import Candidate
from nearkin.selection.splits import Splits
from nearkin.tables.sheet import unused_name
from nearkin.tables.target import Classes

_N_HARD_ROWS, _N_NEIGHBORS = 10, 5
_MOST_CHANCE_COLUMNS = 100


def validation_table(
    swept: Swept, candidate: Candidate, validation: Validation, model: Model
) -> dict[str, np.ndarray]:
    """Return the columns of validation.csv. Rows that no split can validate are masked."""
    parts = [validation, *_for_the_rest(swept, candidate, validation)]
    rows = np.concatenate([part.rows for part in parts])
    predictions = Predictions(
        *map(np.concatenate, zip(*(p.predictions for p in parts), strict=True))
    )
    target, times = validation.target, np.bincount(rows, minlength=len(model.dataset))
    places = (np.cumsum(times > 0) - 1).clip(0)
    usual = replace(target, values=predictions.values).by_group(places[rows]).values[places]
    columns = {"prediction": target.decoded(usual)}
    if isinstance(target, Classes):

        def mean(chances: np.ndarray) -> np.ndarray:
            return (np.bincount(rows, chances, len(times)) / times.clip(1)).round(12)

        columns["doubt"] = mean(1 - predictions.details[np.arange(len(rows)), target.values[rows]])
        if len(target.names) <= _MOST_CHANCE_COLUMNS:
            chances = zip(target.names, predictions.details.T, strict=True)
            columns |= {f"p_{name}": mean(column) for name, column in chances}
    else:
        columns["error"] = usual - target.values
    columns = {name: np.ma.array(column, mask=times == 0) for name, column in columns.items()}
    columns = {"actual": target.decoded(target.values), **columns, "times_validated": times}
    return {unused_name(model.source.id_column or "row", columns): model.source.ids, **columns}


def hard_rows(validation: Validation, model: Model) -> list[HardRow]:
    target, ids, times = validation.target, model.source.ids, validation.splits.times_validated
    rows, predicted, truth = validation.rows, validation.predictions.values, validation.truth.values
    if isinstance(target, Classes):
        misses = np.bincount(rows, predicted != truth, len(times))
    else:
        misses = abs(np.bincount(rows, predicted - truth, len(times))) / times.clip(1)
    hardest = np.lexsort((times, -misses))[:_N_HARD_ROWS]
    if not len(hardest := hardest[misses[hardest] > 0]):
        return []

    def verdict(row: int) -> str:
        own = predicted[rows == row]
        if not isinstance(target, Classes):
            return f"was predicted as {target.text(own.mean())}"
        usual = target.text(np.bincount(own[own != target.values[row]]).argmax())
        return f"was wrong {misses[row]:.0f} of {count(len(own), 'time')}, usually as {usual}"

    k = min(_N_NEIGHBORS, len(times) - 1)
    distances, found = nearest_rows(model, model.complete[hardest], k, Threads(), hardest)
    return [
        HardRow(
            str(ids[row]),
            target.text(target.values[row]),
            verdict(row),
            [
                Neighbor(str(ids[other]), target.text(target.values[other]), float(f"{far:.3g}"))
                for other, far in zip(found[number], distances[number], strict=True)
            ],
        )
        for number, row in enumerate(hardest)
    ]


def _for_the_rest(swept: Swept, candidate: Candidate, others: Validation) -> list[Validation]:
    """Hold out, in one more split, the few rows that chance kept out of all the others."""
    rest, k = (swept.splits.times_validated == 0)[:, None], others.k
    if swept.dataset.times is not None or not 0 < rest.mean() < 0.4 or (~rest).sum() < k:
        return []
    alone = replace(swept, splits=Splits(~rest, rest), kept=None)
    return alone.validations(candidate, [k], others.calibration)

"""Score a final model on labelled rows that it has never seen."""

from pathlib import Path
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.selection.scores import SCORES, confusion_matrix, score, tallies_of
from nearkin.tables.match import NO_LABEL, feature_values, label_codes, trained_reading
from nearkin.tables.read import read_sheet
from nearkin.tables.totals import refuse_totals_word


def score_file(model: Model, path: Path) -> dict[str, Any]:
    """Return the scores and row counts. A class that the model never saw is always missed."""
    features, classes, source = model.dataset.features, model.dataset.classes, model.source
    assert source.target is not None
    names = [source.target, *(feature.name for feature in features)]
    sheet = read_sheet(path, names, trained=trained_reading(source.reading, source.columns))
    truth = label_codes(sheet, source.target, classes, source.columns, source.reading)
    if truth[-1] != NO_LABEL:
        refuse_totals_word(sheet, [*classes, *(name for f in features for name in f.categories)])
    labeled = truth != NO_LABEL
    if not (truth >= 0).any():
        raise InputError(
            f"No row of {path} has one of the model's classes in {source.target}. A test file "
            "needs labels; for rows without them, use `nearkin predict --file`."
        )
    values = feature_values(sheet, features, source.columns, source.target)[labeled]
    predicted = model.predict(values, Threads(), shares=False).labels
    truth = np.where(truth < 0, len(classes), truth)[labeled]
    confusion = confusion_matrix(truth, predicted, len(classes) + 1)
    return {
        "scores": {name: round(float(score(tallies_of(confusion), name)), 12) for name in SCORES},
        "n_right": int(confusion.trace()),
        "n_rows": len(truth),
        "n_unlabeled": int(np.count_nonzero(~labeled)),
        "n_unseen_class": int(confusion[-1].sum()),
    }

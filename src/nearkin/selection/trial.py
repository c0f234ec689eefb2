"""How the winner did on one kind of row that its own splits do not show."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearkin.base.archive import read_archive, write_archive
from nearkin.splits.suspects import Kind


class Evidence(NamedTuple):
    """Predictions of such rows, which size their ranges and sets. Each is (n_validations, ...)."""

    rows: np.ndarray
    blocks: np.ndarray  # the group or run of time, whose rows may all err alike
    ahead: np.ndarray  # how far past the training rows; empty if no feature tells
    values: np.ndarray
    details: np.ndarray


class Trial(NamedTuple):
    column: str
    kind: Kind
    share: float = 0  # of the target's variance, for a column that was only screened
    # The scores on known and on new values. None stands for the estimate.
    known: float | None = None
    new: float | None = None
    reach: float | None = None  # how far ahead the estimate holds, if it is clearly worse beyond
    evidence: Evidence | None = None


def write_trials(trials: list[Trial], path: Path) -> None:
    arrays = {
        f"{number}.{name}": array
        for number, trial in enumerate(trials)
        if trial.evidence
        for name, array in trial.evidence._asdict().items()
    }
    write_archive(path, [trial._replace(evidence=None) for trial in trials], **arrays)


def read_trials(path: Path) -> list[Trial]:
    header, arrays = read_archive(path)
    trials = list(map(Trial._make, header))
    for number, trial in enumerate(trials):
        if f"{number}.rows" in arrays:
            evidence = Evidence(*(arrays[f"{number}.{name}"] for name in Evidence._fields))
            trials[number] = trial._replace(evidence=evidence)
    return trials

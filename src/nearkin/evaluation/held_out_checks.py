"""Signs that a test file is not the fair sample of new rows that it is taken for."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from nearkin.base.errors import count
from nearkin.data.dataset import Dataset
from nearkin.data.feature import WORDS
from nearkin.data.link import ROW_ORDER
from nearkin.model.model import Answers, Model
from nearkin.neighbors.hashing import distinct_rows
from nearkin.selection.outcome import Outcome

_SIGNIFICANCE = 0.001


def training_rows_check(trained: Dataset, values: np.ndarray, labels: np.ndarray) -> Iterator[str]:
    """Some rows repeat by nature, as often as the training rows repeat one another."""
    # A training row's words are scored without it, and so differ from the same words in a new row.
    compared = [feature.part != WORDS for feature in trained.features]
    features = np.vstack([trained.values, values])[:, compared]
    rows = np.column_stack([features, np.append(trained.target.values, labels)])
    known, new = np.split(distinct_rows(np.ascontiguousarray(rows)), [len(trained)])
    sizes = np.bincount(known, minlength=len(rows))
    by_nature = (np.count_nonzero(sizes[known] > 1) + 1) / (len(known) + 2)
    n_same = np.count_nonzero(sizes[new])
    if bdtrc(n_same - 1, len(new), by_nature) < _SIGNIFICANCE:
        yield (
            f"{n_same:,} of the {count(len(new), 'test row')} are also training rows, so the test "
            "score is too good. Remove them from one of the two files."
        )


def score_check(model: Model, outcome: Outcome, answers: Answers, value: float) -> Iterator[str]:
    """`value` is the test file's score, of the kind that chose k."""
    n_rows, score = len(answers.queries), outcome.score
    ends = []
    for figure, n_units in _stated_figures(model, outcome, answers):
        # The file's luck adds to the figure's, and each is greater the less it rests on.
        widening = math.sqrt(len(model.dataset) * (1 / n_units + 1 / n_rows))
        ends += [
            _end(figure, outcome.estimate, bound, widening, score.is_loss)
            for bound in outcome.interval
        ]
    low, high = min(ends), max(ends)
    if low <= value <= high:
        return
    low, high = np.clip([low, high], *score.bounds)
    cause = (
        "Its rows may be related to training rows, or easier than most."
        if score.merit(value) > score.merit(outcome.estimate)
        else "Its rows may come from another time or source, or have other units."
    )
    yield (
        f"The test file's {score.words}, {score.text(value)}, lies outside the {score.text(low)} "
        f"to {score.text(high)} that the estimate allows for {count(n_rows, 'row')}. {cause}"
    )


def _stated_figures(
    model: Model, outcome: Outcome, answers: Answers
) -> Iterator[tuple[float, int]]:
    """Yield each score that may apply to these rows, with the independent rows that it rests on."""
    dataset = model.dataset
    novelties = {
        ROW_ORDER if each.feature is None else dataset.features[each.feature].name: (each, how_far)
        for each, how_far in zip(model.novelties, answers.novelty.T, strict=True)
    }
    yield outcome.estimate, len(dataset)
    for contrast in outcome.contrasts:
        yield contrast.known, len(dataset)
        if contrast.column not in novelties:  # No row shows whether it is of this kind.
            yield contrast.new, len(dataset)
            continue
        novelty, how_far = novelties[contrast.column]
        if novelty.conformal and how_far.any():
            yield contrast.new, novelty.conformal.n_units


def _end(figure: float, estimate: float, bound: float, widening: float, is_loss: bool) -> float:
    """Return `figure`, moved as the interval's `bound` is from the estimate, but further."""
    if is_loss and estimate > 0:
        return figure * math.exp(min(widening * math.log(max(bound / estimate, 1e-300)), 700))
    return figure + widening * (bound - estimate)

"""The learner's gradient, against finite differences of its loss written out in float64."""

import numpy as np
import pytest

from nearkin.data.link import Link
from nearkin.geometry import gradient as kernel
from nearkin.geometry.axes import make_batches, starting_lengths
from nearkin.geometry.categories import describe_category
from nearkin.geometry.pieces import cut_into_pieces
from nearkin.geometry.sample import draw_sample
from tests.sweeps import dataset_of

VARIANCE = 0.7


def loss(batches, sample, step, lengths):
    positions = batches.positions[batches.sources[batches.folds[step]]].astype(float)
    references = (batches.windows[step, :, None] * 64 + np.arange(64)).ravel()
    references, losses = references[references < len(sample.values)], []
    for query in batches.queries[step][batches.queries[step] >= 0]:
        allowed = sample.groups[references] != sample.groups[query]
        if sample.periods is not None:
            earlier = sample.periods[references] < sample.periods[query]
            allowed &= earlier if sample.periods[query] else sample.periods[references] > 0
        rows, distances = references[allowed], 0
        for axis, places in enumerate(positions):
            if axis < batches.n_numbers:
                heights = np.append(0, np.cumsum(lengths[axis]))
                coordinates = np.interp(places, range(len(heights)), heights)
                distances += abs(coordinates[rows] - coordinates[query])
            else:
                distances += (places[rows] != places[query]) * lengths[axis, 0]
        weights = np.exp(-distances) / np.exp(-distances).sum()
        if batches.is_classes:
            losses.append(
                -np.log(0.01 + weights[sample.labels[rows] == sample.labels[query]].sum())
            )
        else:
            error = weights @ sample.labels[rows] - sample.labels[query]
            losses.append(error**2 / VARIANCE)
    return np.mean(losses)


@pytest.mark.parametrize("link", [None, "group", "time"])
@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.parametrize("n_rows", [50, 700])
def test_the_gradient_is_the_slope_of_the_loss(n_rows, task, link):
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(size=(n_rows, 2)).round(1), rng.integers(0, [5, 2], (n_rows, 2))]
    labels = values[:, 0] + values[:, 2] % 2 + rng.normal(size=n_rows)
    labels = np.digitize(labels, [0, 1]) if task == "classes" else labels
    links = {link: Link(link, np.arange(n_rows) // 3)} if link else {}
    sample = draw_sample(dataset_of(labels, values, [2, 3], **links))
    numbers = cut_into_pieces(sample, np.array([0, 1]))
    batches = make_batches(sample, numbers, [describe_category(sample, j) for j in (2, 3)])
    start = starting_lengths(batches, numbers, n_rows)
    lengths = (start * rng.uniform(0.1, 0.6, start.shape)).astype(np.float32)

    for step in (0, 3):
        gradients = np.zeros_like(lengths)
        kernel.gradient(batches, step, lengths, VARIANCE, kernel.new_scratch(batches), gradients)
        expected = np.zeros(lengths.shape)
        for at in map(tuple, np.argwhere(start > 0)):
            nudge = np.zeros(lengths.shape)
            nudge[at] = 1e-5
            above, below = (loss(batches, sample, step, lengths + s * nudge) for s in (1, -1))
            expected[at] = (above - below) / 2e-5
        assert abs(expected).max() > 1e-3
        np.testing.assert_allclose(gradients, expected, atol=2e-3 * abs(expected).max())

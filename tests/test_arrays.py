import numpy as np
import pytest

from nearkin.base.arrays import unique_rows


@pytest.mark.parametrize("shape", [(0, 1), (1, 2), (200, 1), (200, 3)])
def test_unique_rows_are_numpys(shape):
    values = np.random.default_rng(0).choice([-1.5, -0.0, 0.0, 2.0], shape)
    rows, counts = unique_rows(values)
    expected_rows, expected_counts = np.unique(values, axis=0, return_counts=True)
    assert rows.tolist() == expected_rows.tolist()
    assert counts.tolist() == expected_counts.tolist()

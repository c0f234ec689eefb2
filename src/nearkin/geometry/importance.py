"""How much each column counts in a geometry."""

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.geometry.geometry import Geometry
from nearkin.splits.order import content_order

_N_COMPARED = 20_000


def importances(
    geometry: Geometry, complete: np.ndarray, dataset: Dataset, is_hamming: bool
) -> np.ndarray:
    """Return each feature's share of the mean difference between two of the rows."""
    # A sample by content, so that the order of the rows does not decide it.
    rows = complete
    if len(rows) > _N_COMPARED:
        rows = rows[content_order(dataset)[0][:: len(rows) // _N_COMPARED + 1]]
    coordinates, factors, is_category = geometry.space(rows, dataset)
    ordered, n_rows = np.sort(coordinates, axis=0), len(rows)
    # The step between two successive values lies between so many pairs of rows.
    n_pairs = np.arange(1, n_rows) * np.arange(n_rows - 1, 0, -1)
    apart = 2 * (n_pairs @ (np.diff(ordered, axis=0) * factors)) / n_rows**2
    for axis in np.flatnonzero(is_category | is_hamming):
        shares = np.unique(ordered[:, axis], return_counts=True)[1] / n_rows
        apart[axis] = (1 - shares @ shares) * (factors[axis] > 0 if is_hamming else factors[axis])
    by_feature = np.bincount(geometry.columns_of_axes(dataset), apart, rows.shape[1])
    return by_feature / (by_feature.sum() or 1)

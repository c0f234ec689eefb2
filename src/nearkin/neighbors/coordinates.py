"""Place rows where the float32 search serves them best."""

import numpy as np

from nearkin.neighbors.compiler import kernel
from nearkin.neighbors.tree import FAR


class Coordinates:
    """A map from the user's units to the search's. It affects speed alone, never the answer.

    The bulk of the rows lie around zero and about 1 apart, where float32 is most precise. Numbers
    come before categories, and wide columns before narrow ones.
    """

    def __init__(self, values: np.ndarray, factors: np.ndarray, is_category: np.ndarray) -> None:
        sample = np.sort(values[:: len(values) // 128 + 1], axis=0)
        middle = sample[len(sample) // 2]
        scalings = np.sort(factors[:: len(factors) // 16 + 1], axis=0)
        typical = scalings[len(scalings) // 2]
        # With the farthest twentieth at each end left out, as outliers say nothing of the rest.
        bulk = sample[len(sample) // 20 : len(sample) - len(sample) // 20]
        widths = np.where(is_category, 1, np.fmax(abs(bulk - middle), 0).mean(axis=0)) * typical

        # What a distance of 1 measures in these coordinates.
        self.unit = 1 / min(max(float(widths.max()) or 1, 1e-140), 1e140)
        self.n_numbers = len(is_category) - int(np.count_nonzero(is_category))
        self._columns = columns = np.lexsort((-widths, is_category))
        is_category, middle, typical = is_category[columns], middle[columns], typical[columns]
        typical = typical * self.unit
        # How far apart two categories typically are, by column; 0 for a number.
        self.steps = (np.minimum(typical, FAR) * is_category).astype(np.float32)
        self._origin = np.where(is_category | np.isnan(middle), 0, middle)
        self._stretch = np.where(is_category | (typical == 0), 1, typical)

    def of(self, values: np.ndarray) -> np.ndarray:
        coordinates = np.empty(values.shape, np.float32)
        _place(values, self._columns, self._origin, self._stretch, coordinates)
        return coordinates

    def weights(self, factors: np.ndarray) -> np.ndarray:
        """Return what to multiply differences of coordinates by, to apply `factors`."""
        factors = factors.take(self._columns, axis=-1)
        # Too small a weight only understates a distance, but zero would hide that two rows
        # share the column.
        weights = np.maximum(np.minimum(factors * self.unit / self._stretch, FAR), 1e-42)
        return (weights * (factors > 0)).astype(np.float32)


@kernel
def _place(
    values: np.ndarray,
    columns: np.ndarray,
    origin: np.ndarray,
    stretch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Overwrite `out` with the rows' coordinates. Clipping can only bring two rows closer."""
    for row in range(len(values)):
        for j in range(len(columns)):
            value = (values[row, np.uint64(columns[j])] - origin[j]) * stretch[j]
            out[row, j] = FAR if value > FAR else -FAR if value < -FAR else value

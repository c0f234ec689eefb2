"""Place rows where float32 serves them best: the bulk of them around zero, about 1 apart."""

import numpy as np

from nearkin.neighbors.compiler import kernel
from nearkin.neighbors.tree import FAR


class Coordinates:
    """A map from the user's units to the search's. It affects speed alone, never the answer."""

    def __init__(self, values: np.ndarray, factors: np.ndarray, is_category: np.ndarray) -> None:
        sample = np.sort(values[:: len(values) // 128 + 1], axis=0)
        low, middle, high = sample[[len(sample) // 10, len(sample) // 2, len(sample) * 9 // 10]]
        scalings = np.sort(factors[:: len(factors) // 16 + 1], axis=0)
        typical = scalings[len(scalings) // 2]
        width = float(np.fmax.reduce(np.where(is_category, 1, high - low) * typical, initial=0))

        # What a distance of 1 measures in these coordinates.
        self.unit = 1 / min(max(width, 1e-140), 1e140) if width else 1.0
        typical = typical * self.unit
        # How far apart two categories typically are, by column; 0 for a number.
        self.steps = np.where(is_category, np.minimum(typical, FAR), 0).astype(np.float32)
        self._origin = np.where(is_category | np.isnan(middle), 0, middle)
        self._stretch = np.where(is_category | (typical == 0), 1, typical)

    def of(self, values: np.ndarray) -> np.ndarray:
        coordinates = np.empty(values.shape, np.float32)
        _place(values, self._origin, self._stretch, coordinates)
        return coordinates

    def weights(self, factors: np.ndarray) -> np.ndarray:
        """Return what to multiply differences of coordinates by, to apply `factors`."""
        # Too small a weight only understates a distance, but zero would hide that two rows
        # share the column.
        weights = np.clip(factors * self.unit / self._stretch, 1e-42, FAR)
        return np.where(factors > 0, weights, 0).astype(np.float32)


@kernel
def _place(values: np.ndarray, origin: np.ndarray, stretch: np.ndarray, out: np.ndarray) -> None:
    """Overwrite `out` with the rows' coordinates. Clipping can only bring two rows closer."""
    for row in range(len(values)):
        for j in range(values.shape[1]):
            value = (values[row, j] - origin[j]) * stretch[j]
            out[row, j] = FAR if value > FAR else -FAR if value < -FAR else value

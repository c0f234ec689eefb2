"""What a new row may have that no training row has, and how much less is known of it then."""

from dataclasses import dataclass

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.model.conformal import Conformal, Ranges


@dataclass(frozen=True)
class Novelty:
    """A new value of a feature, or a value past the end of one that orders the rows."""

    feature: int | None  # None for the order of the rows, which every new row is past the end of
    is_order: bool
    # Rows further out than this are far. With None, none is.
    reach: float | None
    # For classes, how much of the way the probabilities move to the priors. For numbers, the share
    # of the target's variance that is added to the error's.
    doubt: float
    conformal: Conformal | None  # how wrong the model was on such rows, if that was measured

    def how_far(self, values: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return how far each row is past the end, or else 1 if its value is new; 0 if neither.

        `known` is the feature's values in the training rows, ascending.
        """
        if self.feature is None:
            return np.ones(len(values))
        own = values[:, self.feature]
        if self.is_order:
            return np.fmax(own - known[-1], 0)
        return (~np.isnan(own) & (known[np.searchsorted(known[:-1], own)] != own)) * 1.0

    def with_signs(self, predictions: Predictions, how_far: np.ndarray) -> Predictions:
        """Return the predictions with the details that this one's ranges are sized by."""
        if self.is_order and self.feature is not None and isinstance(self.conformal, Ranges):
            return with_ahead(predictions, how_far)
        return predictions


def with_ahead(predictions: Predictions, ahead: np.ndarray) -> Predictions:
    return predictions._replace(details=np.column_stack([predictions.details, ahead]))

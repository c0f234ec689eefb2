"""What the estimators share: reading X as scikit-learn expects."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from nearkin.base.errors import InputError
from nearkin.columns.frames import Rows, as_rows, encode_rows, frame_names, select_columns
from nearkin.data.feature import Feature, by_column
from nearkin.params.fields import Section
from nearkin.params.keys import Key, Settings, interface
from nearkin.params.validate import validated


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Its X may have missing values and categories, and is matched by column name."""

    _columns: dict[str, list[Feature]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _settings(self) -> Settings:
        parameters = self.get_params(deep=False)
        return {key: parameters[key.parameter] for key in Key if key.parameter in parameters}

    def _checked[S: Section](self, model: type[S], settings: Settings) -> S:
        with interface("estimator"):
            return validated(model, {key.argument: value for key, value in settings.items()})

    def _set_features(self, features: tuple[Feature, ...], named: bool) -> None:
        self._columns = by_column(features)
        self.n_features_in_ = len(self._columns)
        if named:
            self.feature_names_in_ = np.array(list(self._columns), object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _require_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _matched(self, X: Any) -> Rows:
        """Return the columns of new rows that the features stand for, in the features' order."""
        self._require_fitted()
        rows = as_rows(X)
        if (
            isinstance(rows, pd.DataFrame)
            and hasattr(self, "feature_names_in_")
            and frame_names(rows)
        ):
            return select_columns(rows, list(self._columns))
        if rows.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows

    def _values(self, X: Any) -> np.ndarray:
        return encode_rows(self._matched(X), self._columns)

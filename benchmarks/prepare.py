"""What CatBoost and skrub predict from a file as published, and the columns that CatBoost gets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict


@dataclass(frozen=True)
class Columns:
    """What an expert would say of a file's columns. nearkin and skrub are told only the target."""

    target: str
    # With two classes, the one whose probability is scored.
    positive: str | None = None
    # Each date or time of day, with its format.
    dates: Mapping[str, str] = field(default_factory=dict)
    units: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    # The number that stands for a missing value.
    missing: float | None = None

    def labels(self, table: pd.DataFrame) -> np.ndarray:
        """Return the target as numbers: 0 and 1 for two classes, and NaN where it is missing."""
        if self.positive is not None:
            return (table[self.target].astype(str) == self.positive).to_numpy(float)
        labels = table[self.target].to_numpy(float)
        return np.where(labels == self.missing, np.nan, labels)


def catboost_predictions(train: pd.DataFrame, test: pd.DataFrame, columns: Columns) -> np.ndarray:
    from catboost import CatBoostClassifier, CatBoostRegressor

    train = train[~np.isnan(columns.labels(train))]
    y = columns.labels(train)
    features = prepare(pd.concat([train, test], ignore_index=True), y, columns)
    X, queries = features[: len(y)], features[len(y) :]
    settings = {
        "cat_features": list(features.select_dtypes(exclude="number")),
        "allow_writing_files": False,
        "verbose": False,
        "thread_count": 1,
    }
    if columns.positive is None:
        return CatBoostRegressor(**settings).fit(X, y).predict(queries)
    return CatBoostClassifier(**settings).fit(X, y).predict_proba(queries)[:, 1]


def skrub_predictions(train: pd.DataFrame, test: pd.DataFrame, columns: Columns) -> np.ndarray:
    from skrub import tabular_pipeline

    X, queries = train.drop(columns=columns.target), test.drop(columns=columns.target)
    model = tabular_pipeline("regressor" if columns.positive is None else "classifier")
    # The default draws its early-stopping rows and its text components afresh in every run.
    seeds = {name: 0 for name in model.get_params() if name.endswith("random_state")}
    model.set_params(**seeds)
    if columns.positive is None:
        return model.fit(X, train[columns.target]).predict(queries)
    return model.fit(X, columns.labels(train)).predict_proba(queries)[:, 1]


def prepare(table: pd.DataFrame, y: np.ndarray, columns: Columns) -> pd.DataFrame:
    """Return numbers and categories for every row. The first rows train, and `y` labels them."""
    features: dict[str, pd.Series | np.ndarray] = {}
    for name, cells in table.drop(columns=[columns.target, *columns.ids]).items():
        if name in columns.dates:
            for part, values in _date_parts(cells, columns.dates[name]).items():
                features[f"{name}: {part}"] = values
        elif name in columns.units:
            features[name] = cells.str.extract(r"(\d+\.?\d*)", expand=False).astype(float)
        elif name in columns.texts:
            words = cells.fillna("")
            features[f"{name}: ridge"] = _ridge_on_words(words, y)
            features[f"{name}: first word"] = _categories(words.str.split().str[0])
            if name in columns.codes:
                features[name] = _categories(cells)
        elif name in columns.codes or not pd.api.types.is_numeric_dtype(cells):
            features[name] = _categories(cells)
        else:
            features[name] = cells.astype(float).mask(cells == columns.missing)
    return pd.DataFrame(features)


def _categories(cells: pd.Series) -> pd.Series:
    # CatBoost refuses a missing category.
    return cells.astype("string").fillna("missing").astype(object)


def _date_parts(cells: pd.Series, date_format: str) -> dict[str, pd.Series]:
    if date_format == "Unix time":
        moments = pd.to_datetime(cells, unit="s")
    else:
        moments = pd.to_datetime(cells, format=date_format)
    parts = {
        "elapsed": (moments - moments.min()).dt.total_seconds(),
        "year": moments.dt.year,
        "month": moments.dt.month,
        "day": moments.dt.day,
        "day of year": moments.dt.dayofyear,
        "weekday": moments.dt.weekday,
        "hour": moments.dt.hour + moments.dt.minute / 60,
    }
    return {part: values for part, values in parts.items() if values.nunique() > 1}


def _ridge_on_words(texts: pd.Series, y: np.ndarray) -> np.ndarray:
    """Predict the target from the words, out of fold, so that no row's feature holds its label."""
    # Single characters count, since they tell models apart: "Series 3" and "Series 7".
    vectorizer = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True)
    X = vectorizer.fit_transform(texts[: len(y)])
    out_of_fold = cross_val_predict(Ridge(), X, y, cv=KFold(5, shuffle=True, random_state=0))
    queries = vectorizer.transform(texts[len(y) :])
    return np.concatenate([out_of_fold, Ridge().fit(X, y).predict(queries)])

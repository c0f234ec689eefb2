"""Print predictions, for people or as JSON, and turn them into columns for a file."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.base.errors import count, listing, printable, tally_by_name
from nearkin.cli.reasons import reasons_json, reasons_text
from nearkin.data.feature import UNSEEN, plain_mask
from nearkin.data.table import Cells, cells_at
from nearkin.explanation.answer import (
    answer_columns,
    answer_keys,
    coverage_to_give,
    headline,
    joined,
    novelty_text,
)
from nearkin.explanation.explain import Explainer, Explanation
from nearkin.explanation.shift import ShiftCheck
from nearkin.explanation.text import ExplanationText
from nearkin.explanation.wording import in_words
from nearkin.model.model import Answers, Model
from nearkin.model.nearest import nearest_rows
from nearkin.model.outliers import OutlierCheck
from nearkin.neighbors.threads import Threads

_N_NEAREST = 5
_N_EXPLAINED = 100  # rows at a time


class Answerer:
    """Predicts batches of rows, and keeps count of what deserves a word at the end."""

    def __init__(self, model: Model, coverage: float | None) -> None:
        self._model, self._target, self._outliers = model, model.dataset.target, OutlierCheck(model)
        self._coverage, self._shifts = coverage_to_give(model, coverage), ShiftCheck(model)
        # By column: missing values, unseen categories, and numbers far outside the range.
        self._odd = np.zeros((3, len(model.dataset.features)), np.int64)
        self._shrunken = np.zeros(len(model.dataset.features), np.bool_)
        self._n_novel = np.zeros(len(model.novelties), np.int64)
        self.n_rows = self._n_far = 0

    def print(self, rows: np.ndarray, cells: Cells, with_reasons: bool, as_json: bool) -> None:
        """Print a line for each row, or with reasons some paragraphs. JSON is one object a line."""
        model = self._model
        if not with_reasons:
            for keys in self._objects(rows, model.predict(rows, Threads())):
                print(json.dumps(keys) if as_json else printable(headline(model, keys)))
            return
        for number, (keys, found) in enumerate(self._explained(rows)):
            if as_json:
                print(json.dumps(keys | reasons_json(model, found)))
                continue
            text = in_words(model, found, keys, cells_at(cells, number))
            paragraphs = [headline(model, keys), *reasons_text(text)]
            print("\n\n".join(map(printable, paragraphs)), end="\n\n" if len(rows) > 1 else "\n")

    def texts(self, rows: np.ndarray, cells: Cells) -> list[ExplanationText]:
        return [
            in_words(self._model, found, keys, cells_at(cells, number))
            for number, (keys, found) in enumerate(self._explained(rows))
        ]

    def columns(self, rows: np.ndarray, with_nearest: bool) -> dict[str, np.ndarray]:
        """Return the columns to add to a file of rows."""
        model = self._model
        answers = model.predict(rows, Threads())
        are_far = self._take_note(rows, answers)
        columns = answer_columns(model, answers.predictions, self._spans(answers), are_far)
        if with_nearest:
            k = min(_N_NEAREST, model.settings.k)
            ids = model.source.ids[nearest_rows(model, answers.queries, k, Threads())[1]]
            columns["nearest"] = np.array([joined(row) for row in ids.astype(str)], object)
        return columns

    def oddities(self) -> Iterator[str]:
        """Yield what is worth saying of all the rows so far."""
        if shifted := self._shifts.shifted():
            yield (
                "These rows have shifted from the training rows, enough to move the predictions, "
                f"in {listing(shifted)}. If that is no real change, check the data."
            )
        names = [feature.name for feature in self._model.dataset.features]
        firsts = self._model.dataset.columns
        by_column = self._odd[:, list(firsts.values())]
        missing, unseen, outside = (tally_by_name(counts, firsts) for counts in by_column)
        if missing:
            yield f"Missing values filled from the nearest training rows: {missing}."
        if unseen:
            yield (
                f"Categories that the model has never seen, which match no training row: {unseen}."
            )
        for novelty, n_rows in zip(self._model.novelties, self._n_novel.tolist(), strict=True):
            if n_rows:
                yield (
                    f"{count(n_rows, 'row is', 'rows are')} far for "
                    f"{novelty_text(self._model, novelty)}. Such rows are predicted less well, and "
                    f"their {'probabilities' if self._target.names else 'ranges'} allow for that."
                )
        if self._n_far:
            which = f"{self._n_far:,} of {self.n_rows:,} rows" if self.n_rows > 1 else "The row"
            which += " are" if self._n_far > 1 else " is"
            where = f" Values well beyond its range: {outside}. Check the units." if outside else ""
            yield f"{which} far from the training data, and not to be relied on.{where}"
        if small := [names[j] for j in np.flatnonzero(self._shrunken)]:
            yield (
                f"The values in {listing(small)} are under a fifth of the training rows' usual "
                "ones. Check the units."
            )

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._model, self._outliers, Threads())

    def _explained(self, rows: np.ndarray) -> Iterator[tuple[dict[str, Any], Explanation]]:
        for start in range(0, len(rows), _N_EXPLAINED):
            part = rows[start : start + _N_EXPLAINED]
            answers, explanations = self._explainer.explain(part)
            yield from zip(self._objects(part, answers), explanations, strict=True)

    def _spans(self, answers: Answers) -> np.ndarray | None:
        """Return each row's set of classes, or its range."""
        return None if self._coverage is None else self._model.spans(answers, self._coverage)

    def _take_note(self, rows: np.ndarray, answers: Answers) -> np.ndarray:
        """Count the oddities among the rows, and return which rows are far."""
        is_category, are_far = self._model.dataset.is_category, self._outliers.are_far(answers)
        is_plain = plain_mask(self._model.dataset.features)
        outside = self._outliers.outside(answers.queries) & ~is_category
        for counts, cells in zip(
            self._odd,
            (np.isnan(rows), (rows == UNSEEN) & is_category & is_plain, outside),
            strict=True,
        ):
            counts += cells.sum(axis=0)
        if not self.n_rows:  # The first batch speaks for the file.
            self._shrunken = self._outliers.shrunken(rows) & ~outside.any(axis=0)
        self.n_rows += len(rows)
        self._shifts.add(rows)
        self._n_far += int(self._outliers.are_strange(answers).sum())
        self._n_novel += self._outliers.are_novel(answers).sum(axis=0)
        return are_far

    def _objects(self, rows: np.ndarray, answers: Answers) -> Iterator[dict[str, Any]]:
        spans = self._spans(answers)
        for number, is_far in enumerate(self._take_note(rows, answers).tolist()):
            span = None if spans is None else spans[number]
            keys = answer_keys(self._model, answers.predictions.at(number), span, self._coverage)
            yield keys | {"far": is_far}

"""Print predictions, for people or as JSON, and turn them into columns for a file."""

import json
from typing import Any

import numpy as np

from nearkin.base.errors import InputError, count, listing, printable, tally_by_name, tell
from nearkin.cli.reasons import reasons_json, reasons_text
from nearkin.cli.wording import joined, novelty_text, wording_for
from nearkin.data.feature import UNSEEN, plain_mask
from nearkin.model.explain import explain
from nearkin.model.model import Answers, Model
from nearkin.model.nearest import nearest_rows
from nearkin.model.outliers import OutlierCheck
from nearkin.neighbors.threads import Threads

_N_NEAREST = 5
_N_EXPLAINED = 1000  # rows at a time


class Answerer:
    """Predicts batches of rows, and keeps count of what deserves a word at the end."""

    def __init__(self, model: Model, coverage: float | None) -> None:
        self._model, self._target, self._outliers = model, model.dataset.target, OutlierCheck(model)
        self._coverage, self._wording = coverage, wording_for(model)
        if coverage is not None and model.conformal is None:
            raise InputError(
                "This model has format 1, which holds no validation predictions to size a range "
                "or a set by. Run `dvc repro` to save it again, or leave out --coverage."
            )
        if model.conformal and coverage is not None:
            model.conformal.check(coverage)
        elif model.conformal and not self._target.names:  # Sets are given only when asked for.
            self._coverage = model.conformal.usual_coverage()
        # By column: missing values, unseen categories, and numbers far outside the range.
        self._odd = np.zeros((3, len(model.dataset.features)), np.int64)
        self._shrunken = np.zeros(len(model.dataset.features), np.bool_)
        self._n_novel = np.zeros(len(model.novelties), np.int64)
        self.n_rows = self._n_far = 0

    def print(self, rows: np.ndarray, with_reasons: bool, as_json: bool) -> None:
        """Print a line for each row, or with reasons a paragraph. JSON is one object a line."""
        model = self._model
        for part in np.array_split(rows, -(-len(rows) // _N_EXPLAINED) if with_reasons else 1):
            answers, explanations = (
                explain(model, part, Threads(), self._outliers)
                if with_reasons
                else (model.predict(part, Threads()), [])
            )
            for number, answer in enumerate(self._objects(part, answers)):
                if as_json:
                    reasons = reasons_json(model, explanations[number]) if with_reasons else {}
                    print(json.dumps(answer | reasons))
                    continue
                paragraphs = reasons_text(model, explanations[number]) if with_reasons else []
                print(printable("\n\n".join([self._wording.headline(answer), *paragraphs])))
                if with_reasons and len(rows) > 1:
                    print()

    def columns(self, rows: np.ndarray, with_nearest: bool) -> dict[str, np.ndarray]:
        """Return the columns to add to a file of rows."""
        model, target = self._model, self._target
        answers = model.predict(rows, Threads())
        columns = {"prediction": target.decoded(answers.predictions.values)}
        columns |= self._wording.columns(answers.predictions, self._spans(answers))
        columns["far"] = self._take_note(rows, answers)
        if with_nearest:
            k = min(_N_NEAREST, model.settings.k)
            ids = model.source.ids[nearest_rows(model, answers.queries, k, Threads())[1]]
            columns["nearest"] = np.array([joined(row) for row in ids.astype(str)], object)
        return columns

    def tell_of_oddities(self) -> None:
        names = [feature.name for feature in self._model.dataset.features]
        firsts = self._model.dataset.columns
        by_column = self._odd[:, list(firsts.values())]
        missing, unseen, outside = (tally_by_name(counts, firsts) for counts in by_column)
        if missing:
            tell(f"Missing values filled from the nearest training rows: {missing}.")
        if unseen:
            tell(
                f"Categories that the model has never seen, which match no training row: {unseen}."
            )
        for novelty, n_rows in zip(self._model.novelties, self._n_novel.tolist(), strict=True):
            if n_rows:
                tell(
                    f"{count(n_rows, 'row is', 'rows are')} far for "
                    f"{novelty_text(self._model, novelty)}. Such rows are predicted less well, and "
                    f"their {'probabilities' if self._target.names else 'ranges'} allow for that."
                )
        if self._n_far:
            which = f"{self._n_far:,} of {self.n_rows:,} rows" if self.n_rows > 1 else "The row"
            which += " are" if self._n_far > 1 else " is"
            where = f" Values well beyond its range: {outside}. Check the units." if outside else ""
            tell(f"{which} far from the training data, and not to be relied on.{where}")
        if small := [names[j] for j in np.flatnonzero(self._shrunken)]:
            tell(
                f"The values in {listing(small)} are under a fifth of the training rows' usual "
                "ones. Check the units."
            )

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
        self._n_far += int(self._outliers.are_strange(answers).sum())
        self._n_novel += self._outliers.are_novel(answers).sum(axis=0)
        return are_far

    def _objects(self, rows: np.ndarray, answers: Answers) -> list[dict[str, Any]]:
        target, spans, objects = self._target, self._spans(answers), []
        for number, is_far in enumerate(self._take_note(rows, answers).tolist()):
            prediction, span = (
                answers.predictions.at(number),
                None if spans is None else spans[number],
            )
            answer = {"prediction": target.decoded(prediction.values)} | self._wording.keys(
                prediction, span
            )
            if span is not None:
                answer["coverage"] = self._coverage
            objects.append(answer | {"far": is_far})
        return objects

"""Print predictions, for people or as JSON, and turn them into columns for a file."""

import json
from typing import Any

import numpy as np

from nearkin.base.errors import InputError, listing, printable, tally_by_name, tell
from nearkin.cli.reasons import chance_text, reasons_json, reasons_text
from nearkin.model.explain import explain
from nearkin.model.familiar import Familiar
from nearkin.model.model import Answers, Model
from nearkin.model.nearest import nearest_rows
from nearkin.neighbors.threads import Threads
from nearkin.tables.cell import UNSEEN
from nearkin.tables.target import Classes

_USUAL_COVERAGE = 0.9
_N_NEAREST = 5
_N_EXPLAINED = 1000  # rows at a time


class Answerer:
    """Predicts batches of rows, and keeps count of what deserves a word at the end."""

    def __init__(self, model: Model, coverage: float | None) -> None:
        self._model, self._target, self._familiar = model, model.dataset.target, Familiar(model)
        self._coverage = coverage
        if coverage is not None and model.conformal is None:
            raise InputError(
                "This model has format 1, which holds no validation predictions to size a range "
                "or a set by. Run `dvc repro` to save it again, or leave out --coverage."
            )
        if model.conformal and coverage is not None:
            model.conformal.limit(coverage)
        elif model.conformal and not isinstance(self._target, Classes):
            n_units = model.conformal.n_units
            self._coverage = min(_USUAL_COVERAGE, 100 * n_units // (n_units + 1) / 100)
        # By column: gaps, unseen categories, and numbers far outside the range.
        self._odd = np.zeros((3, len(model.dataset.features)), np.int64)
        self._shrunken = np.zeros(len(model.dataset.features), np.bool_)
        self.n_rows = self._n_far = 0

    def print(self, rows: np.ndarray, with_reasons: bool, as_json: bool) -> None:
        """Print a line for each row, or with reasons a paragraph. JSON is one object a line."""
        model = self._model
        for part in np.array_split(rows, -(-len(rows) // _N_EXPLAINED) if with_reasons else 1):
            answers, explanations = (
                explain(model, part, Threads(), self._familiar)
                if with_reasons
                else (model.predict(part, Threads()), [])
            )
            for number, answer in enumerate(self._objects(part, answers)):
                if as_json:
                    reasons = reasons_json(model, explanations[number]) if with_reasons else {}
                    print(json.dumps(answer | reasons))
                    continue
                paragraphs = reasons_text(model, explanations[number]) if with_reasons else []
                print(printable("\n\n".join([self._headline(answer), *paragraphs])))
                print(end="\n" * (with_reasons and len(rows) > 1))

    def columns(self, rows: np.ndarray, with_nearest: bool) -> dict[str, np.ndarray]:
        """Return the columns to add to a file of rows."""
        model, target = self._model, self._target
        answers = model.predict(rows, Threads())
        values, details = answers.predictions
        columns, spans = {"prediction": target.decoded(values)}, self._spans(answers)
        if isinstance(target, Classes):
            columns |= {f"p_{name}": details[:, c].round(12) for c, name in enumerate(target.names)}
            if spans is not None:
                columns["set"] = np.array(["|".join(target.decoded(row)) for row in spans], object)
        elif spans is not None:
            columns |= {"low": spans[:, 0], "high": spans[:, 1]}
        columns["far"] = self._take_note(rows, answers)
        if with_nearest:
            k = min(_N_NEAREST, model.settings.k)
            ids = model.source.ids[nearest_rows(model, answers.queries, k, Threads())[1]]
            columns["nearest"] = np.array(["|".join(row) for row in ids.astype(str)], object)
        return columns

    def tell_of_oddities(self) -> None:
        names = [feature.name for feature in self._model.dataset.features]
        gaps, unseen, outside = (tally_by_name(counts, names) for counts in self._odd)
        if gaps:
            tell(f"Gaps filled from the nearest training rows: {gaps}.")
        if unseen:
            tell(
                f"Categories that the model has never seen, which match no training row: {unseen}."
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
        conformal, target = self._model.conformal, self._target
        if conformal is None or self._coverage is None:
            return None
        if isinstance(target, Classes):
            return conformal.sets(answers.predictions, self._coverage)
        return conformal.intervals(answers.predictions, answers.unknown, self._coverage, target)

    def _take_note(self, rows: np.ndarray, answers: Answers) -> np.ndarray:
        """Count the oddities among the rows, and return which rows are far."""
        is_category, are_far = self._model.dataset.is_category, self._familiar.are_far(answers)
        outside = self._familiar.outside(answers.queries) & ~is_category
        for counts, cells in zip(
            self._odd, (np.isnan(rows), (rows == UNSEEN) & is_category, outside), strict=True
        ):
            counts += cells.sum(axis=0)
        if not self.n_rows:  # The first batch speaks for the file.
            self._shrunken = self._familiar.shrunken(rows) & ~outside.any(axis=0)
        self.n_rows += len(rows)
        self._n_far += int(are_far.sum())
        return are_far

    def _objects(self, rows: np.ndarray, answers: Answers) -> list[dict[str, Any]]:
        target, spans, objects = self._target, self._spans(answers), []
        for number, is_far in enumerate(self._take_note(rows, answers).tolist()):
            value, details = answers.predictions.at(number)
            answer: dict[str, Any] = {"prediction": target.decoded(value)}
            if isinstance(target, Classes):
                chances = dict(zip(target.names, details.tolist(), strict=True))
                answer |= {"share": details[value], "probabilities": chances}
                answer |= {} if spans is None else {"set": target.decoded(spans[number]).tolist()}
            elif spans is not None:
                answer["low"], answer["high"] = spans[number]
            answer |= {} if spans is None else {"coverage": self._coverage}
            objects.append(answer | {"far": is_far})
        return objects

    def _headline(self, answer: dict[str, Any]) -> str:
        coverage, text = f"{100 * answer.get('coverage', 0):g}%", self._target.text
        if "low" in answer:
            low, high = text(answer["low"]), text(answer["high"])
            return f"{text(answer['prediction'])} ({coverage} range {low} to {high})"
        if "share" not in answer:
            return text(answer["prediction"])
        kind = "chance" if self._model.calibration else "of the vote"
        headline = f"{answer['prediction']} ({chance_text(answer['share'])} {kind})"
        if "set" in answer:
            return f"{headline}; the {coverage} set is {listing(answer['set'], most=12)}"
        return headline

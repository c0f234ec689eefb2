"""An explanation in words. The terminal and the pages only lay it out."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    """One line of the sum. A chart draws it from `start` to `end`, which lie from 0 to 1."""

    words: str
    amount: str
    start: float
    end: float


class ExplanationText(NamedTuple):
    answer: str
    sureness: str
    warnings: list[str]  # to be read before the rest
    steps: list[Step]  # the typical prediction, the reasons, and this prediction
    change: str
    # A header, the query, the nearest neighbors, and a line each for any others and for them all.
    table: list[list[str]]
    n_listed: int
    notes: list[str]

    @classmethod
    def from_json(cls, content: list[Any]) -> ExplanationText:
        text = cls._make(content)
        return text._replace(steps=list(map(Step._make, text.steps)))

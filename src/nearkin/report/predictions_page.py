"""A page to hand over: an index of the predictions, and a printable sheet for each."""

from collections.abc import Sequence
from typing import NamedTuple

from nearkin.base.version import __version__
from nearkin.explanation.text import ExplanationText
from nearkin.report.templates import TEMPLATES


class Entry(NamedTuple):
    name: str
    shown: str  # its cells in the columns of `load.show`
    text: ExplanationText


def predictions_html(
    target: str, n_trained: int, entries: Sequence[Entry], notes: Sequence[str]
) -> str:
    """`notes` are on the rows as a whole."""
    return TEMPLATES.get_template("predictions.html").render(
        target=target, n_trained=n_trained, entries=entries, notes=notes, version=__version__
    )

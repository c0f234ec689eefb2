"""`nearkin predict`: where the rows come from, and where the answers go."""

import os
import select
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.cli.answers import print_answers
from nearkin.cli.prompt import ask_for_row, typed_row
from nearkin.errors import InputError, count, listing, tell
from nearkin.model.file import read_model
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.tables.cell import UNSEEN

if TYPE_CHECKING:
    from nearkin.tables.sheet import Sheet

_PATIENCE = 5  # seconds to wait for a pipe that nobody said would be used
_MOST_PROBABILITIES = 4_000_000


def run_predict(
    path: Path,
    values: list[str],
    file: Path | None,
    out: Path | None,
    explain: bool,
    as_json: bool,
    options: Mapping[str, Any],
) -> None:
    if unknown := [value for value in values if value.startswith("--") and value != "--"]:
        raise InputError(f"There is no option {unknown[0]}. See `nearkin predict --help`.")
    if values and (file or out):
        raise InputError("Give either values, or --file and --out, but not both.")
    if out and (explain or as_json):
        raise InputError("--explain and --json print to stdout. Use them without --out.")
    model = read_model(path)

    on_terminal = bool(sys.stdin and sys.stdin.isatty())
    if values or (on_terminal and not file and not out):
        features = model.dataset.features
        row = np.array([typed_row(values, features) if values else ask_for_row(features)])
        _tell_of_oddities(model, _count_oddities(row))
        print_answers(model, row, explain, as_json)
        return
    with _as_file(model, file) as source:
        if explain or as_json or not (file or out):
            for _, rows in _batches(model, source, options):
                print_answers(model, rows, explain, as_json)
        else:
            _write_predictions(model, source, out, path, options)


def _write_predictions(
    model: Model, source: Path, out: Path | None, model_path: Path, options: Mapping[str, Any]
) -> None:
    from nearkin.cli.options import refuse_project_table
    from nearkin.tables.write import with_columns, write_sheets

    refuse_project_table(out, model_path)
    classes, n_rows = np.array(model.dataset.classes, object), 0

    def predicted(sheet: "Sheet", rows: np.ndarray) -> object:
        nonlocal n_rows
        n_rows += len(rows)
        labels, probabilities = model.predict(rows, Threads())
        shares = {f"p_{name}": probabilities[:, c].round(12) for c, name in enumerate(classes)}
        return with_columns(sheet, {"prediction": classes[labels], **shares})

    write_sheets(
        (predicted(*batch) for batch in _batches(model, source, options)), out, [source, model_path]
    )
    if out:
        tell(f"Wrote {count(n_rows, 'prediction')} to {out}.")


def _batches(
    model: Model, path: Path, options: Mapping[str, Any]
) -> Iterator[tuple["Sheet", np.ndarray]]:
    """Yield the file a part at a time, each with its features' values."""
    from nearkin.cli.options import FILE_KEYS, with_option_names
    from nearkin.params.load import FileParams
    from nearkin.params.validate import validated
    from nearkin.tables.match import new_rows

    names = {key: f"--{key}" for key in FILE_KEYS}
    given = validated(FileParams, {key: options[key] for key in FILE_KEYS}, names)
    features, source = model.dataset.features, model.source
    oddities = np.zeros((2, len(features)), np.int64)
    size = _MOST_PROBABILITIES // len(model.dataset.classes)
    parts = new_rows(path, features, source.columns, source.target, given)
    for number, (whole, rows) in enumerate(parts):
        if number == 0 and whole.has_header:
            tell(*map(with_option_names, whole.notes))
        oddities += _count_oddities(rows)
        for start, sheet in enumerate(whole.in_parts(size)):
            yield sheet, rows[start * size : (start + 1) * size]
    _tell_of_oddities(model, oddities)


def _count_oddities(rows: np.ndarray) -> np.ndarray:
    return np.array([np.isnan(rows).sum(axis=0), (rows == UNSEEN).sum(axis=0)])


def _tell_of_oddities(model: Model, oddities: np.ndarray) -> None:
    features = model.dataset.features
    gaps, unseen = (
        listing(f"{counts[j]:,} in {features[j].name}" for j in np.flatnonzero(counts))
        for counts in (oddities[0], oddities[1] * model.dataset.is_category)
    )
    if gaps:
        tell(f"Gaps filled from the nearest training rows: {gaps}.")
    if unseen:
        tell(f"Categories that the model has never seen, which match no training row: {unseen}.")


@contextmanager
def _as_file(model: Model, file: Path | None) -> Iterator[Path]:
    """Yield the named file, or else a copy of stdin, since the reader looks at a file twice."""
    if file and str(file) != "-":
        yield file
        return
    if not _has_input(None if file else _PATIENCE):
        names = listing((feature.name for feature in model.dataset.features), most=12)
        raise InputError(
            f"There is nothing to predict. Give values for {names}, or --file with a table, "
            "or `--file -` to wait for a slow pipe."
        )
    with TemporaryDirectory() as folder:
        copy = Path(folder, "stdin")
        with copy.open("wb") as target:
            shutil.copyfileobj(sys.stdin.buffer, target)
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), "The input")) from None


def _has_input(patience: float | None) -> bool:
    if sys.stdin is None or (patience and sys.stdin.isatty()):
        return False
    # Windows cannot wait on a pipe with a time limit, so there it waits for as long as it takes.
    if os.name == "posix" and not select.select([sys.stdin], [], [], patience)[0]:
        return False
    return bool(sys.stdin.buffer.peek(1))  # type: ignore[union-attr]

"""`nearkin predict`: where the rows come from, and where the answers go."""

import os
import select
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from nearkin.base.errors import InputError, count, listing, tell
from nearkin.cli.answers import Answerer
from nearkin.cli.prompt import ask_for_row, typed_row
from nearkin.data.feature import by_column
from nearkin.model.file import read_model
from nearkin.model.model import Model
from nearkin.params.keys import Settings
from nearkin.params.validate import params_from

if TYPE_CHECKING:
    from nearkin.files.sheet import Sheet

_PATIENCE = 5  # seconds to wait for a pipe that nobody said would be used
_MOST_PROBABILITIES = 4_000_000


def run_predict(
    path: Path,
    values: list[str],
    file: Path | None,
    out: Path | None,
    explain: bool,
    as_json: bool,
    coverage: float | None,
    settings: Settings,
) -> None:
    if unknown := [value for value in values if value.startswith("--") and value != "--"]:
        raise InputError(f"There is no option {unknown[0]}. See `nearkin predict --help`.")
    if values and (file or out):
        raise InputError("Give either values, or --file and --out, but not both.")
    if out and as_json:
        raise InputError("--json prints to stdout. Use it without --out.")
    model = read_model(path)
    answerer = Answerer(model, coverage)

    on_terminal = bool(sys.stdin and sys.stdin.isatty())
    if values or (on_terminal and not file and not out):
        columns = list(by_column(model.dataset.features).values())
        row = typed_row(values, columns) if values else ask_for_row(columns)
        answerer.print(np.array([row]), explain, as_json)
    else:
        with _as_file(model, file) as source:
            batches = _batches(model, source, settings)
            if out or (file and not explain and not as_json):
                _write(answerer, batches, explain, out, [source, path])
            else:
                for _, rows in batches:
                    answerer.print(rows, explain, as_json)
    sys.stdout.flush()
    answerer.tell_of_oddities()


def _write(
    answerer: Answerer,
    batches: Iterator[tuple["Sheet", np.ndarray]],
    explain: bool,
    out: Path | None,
    inputs: list[Path],
) -> None:
    from nearkin.cli.overwrite import refuse_to_overwrite
    from nearkin.files.write import with_columns, write_sheets

    refuse_to_overwrite(out, inputs[1])
    tables = (with_columns(sheet, answerer.columns(rows, explain)) for sheet, rows in batches)
    write_sheets(tables, out, inputs)
    if out:
        tell(f"Wrote {count(answerer.n_rows, 'prediction')} to {out}.")


def _batches(model: Model, path: Path, settings: Settings) -> Iterator[tuple["Sheet", np.ndarray]]:
    """Yield the file a part at a time, each with its features' values."""
    from nearkin.columns.match import new_rows

    given = params_from(settings).load
    features, source = model.dataset.features, model.source
    size = _MOST_PROBABILITIES // model.dataset.target.n_details
    parts = new_rows(path, features, source.columns, source.target, given)
    for number, (whole, rows, notes) in enumerate(parts):
        if number == 0 and whole.has_header:
            tell(*whole.notes)
        tell(*notes)
        for start, sheet in enumerate(whole.in_parts(size)):
            yield sheet, rows[start * size : (start + 1) * size]


@contextmanager
def _as_file(model: Model, file: Path | None) -> Iterator[Path]:
    """Yield the named file, or else a copy of stdin, since the reader looks at a file twice."""
    if file and str(file) != "-":
        yield file
        return
    if not _has_input(None if file else _PATIENCE):
        names = listing(model.dataset.columns, most=12)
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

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

from nearkin.base.atomic import write_text
from nearkin.base.errors import InputError, count, listing, tell
from nearkin.cli.answers import Answerer
from nearkin.cli.prompt import ask_for_row, typed_row
from nearkin.data.feature import by_column
from nearkin.data.table import Cells
from nearkin.model.file import read_model
from nearkin.model.model import Model
from nearkin.params.keys import Settings
from nearkin.params.validate import params_from

if TYPE_CHECKING:
    from nearkin.files.sheet import Sheet

_PATIENCE = 5  # seconds to wait for a pipe that nobody said would be used
_MOST_PROBABILITIES = 4_000_000
MAX_REPORTED, _MOST_TO_READ = 1000, 10  # rows


def run_predict(
    path: Path,
    values: list[str],
    file: Path | None,
    out: Path | None,
    report: Path | None,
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
    if report:
        _check_report(report, as_json, [path, file, out])
    model = read_model(path)
    answerer = Answerer(model, coverage)

    on_terminal = bool(sys.stdin and sys.stdin.isatty())
    if values or (on_terminal and not file and not out):
        columns = list(by_column(model.dataset.features).values())
        rows = np.array([typed_row(values, columns) if values else ask_for_row(columns)])
        if report:
            _write_report(model, answerer, [(rows, {})], report)
        else:
            answerer.print(rows, {}, explain, as_json)
    else:
        with _as_file(model, file) as source:
            batches = _batches(model, source, settings)
            if report:
                listed = _within_limit(batches)
                if out:
                    _write(Answerer(model, coverage), iter(listed), explain, out, [source, path])
                parts = [(rows, _cells(model, sheet)) for sheet, rows in listed]
                _write_report(model, answerer, parts, report)
            elif out or (file and not explain and not as_json):
                _write(answerer, batches, explain, out, [source, path])
            else:
                for sheet, rows in batches:
                    answerer.print(rows, _cells(model, sheet) if explain else {}, explain, as_json)
    sys.stdout.flush()
    tell(*answerer.oddities())
    if explain and not (out or report or as_json) and answerer.n_rows > _MOST_TO_READ:
        tell("For a page with an index and a sheet for each row, give --report PAGE.html.")


def _check_report(report: Path, as_json: bool, others: list[Path | None]) -> None:
    if as_json:
        raise InputError("--json prints to stdout. Use it without --report.")
    # A link is written through, so it is the name at its end that counts.
    if report.resolve().suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report is {report}, but a page's name should end in .html.")
    if report.resolve() in [other.resolve() for other in others if other]:
        raise InputError(f"--report is {report}, which is also named for a table. Name another.")


def _within_limit(
    batches: Iterator[tuple[Sheet, np.ndarray]],
) -> list[tuple[Sheet, np.ndarray]]:
    listed, n_rows = [], 0
    for sheet, rows in batches:
        listed.append((sheet, rows))
        if (n_rows := n_rows + len(rows)) > MAX_REPORTED:
            raise InputError(
                f"--report takes up to {MAX_REPORTED:,} rows, and there are more. Give it the rows "
                "that you will hand over, or use --out for them all."
            )
    return listed


def _cells(model: Model, sheet: Sheet) -> Cells:
    from nearkin.columns.shown import cells_of

    source = model.source
    names = [*filter(None, [source.id_column]), *source.shown]
    return cells_of(sheet, names) if sheet.has_header else {}


def _write_report(
    model: Model, answerer: Answerer, parts: list[tuple[np.ndarray, Cells]], path: Path
) -> None:
    from nearkin.report.predictions_page import Entry, predictions_html

    entries: list[Entry] = []
    id_column = model.source.id_column or ""
    for rows, cells in parts:
        for at, text in enumerate(answerer.texts(rows, cells)):
            has_id = id_column in cells and cells[id_column][at]
            name = f"{id_column} {cells[id_column][at]}" if has_id else f"row {len(entries) + 1}"
            shown = [str(own[at]) for column, own in cells.items() if column != id_column]
            entries.append(Entry(name, ", ".join(filter(None, shown)), text))
    notes = list(answerer.oddities())
    write_text(
        predictions_html(model.source.target or "", len(model.dataset), entries, notes), path
    )
    tell(f"Wrote {count(len(entries), 'sheet')} to {path}.")


def _write(
    answerer: Answerer,
    batches: Iterator[tuple[Sheet, np.ndarray]],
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


def _batches(model: Model, path: Path, settings: Settings) -> Iterator[tuple[Sheet, np.ndarray]]:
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

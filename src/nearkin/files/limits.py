"""How large a file may be. Past these sizes it is refused before it can exhaust the memory."""

from pathlib import Path

from nearkin.base.errors import InputError

MAX_COLUMNS = 20_000
MAX_ROW_CHARACTERS = 4_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_PARQUET_CELLS = 500_000_000
MAX_WORKBOOK_CELLS = 30_000_000


def check_size(path: Path, size: int, limit: int, unit: str, advice: str) -> None:
    if size > limit:
        raise InputError(f"{path} has more than {limit:,} {unit}, which is the limit. {advice}")


def check_columns(path: Path, n_columns: int) -> None:
    advice = f"It has {n_columns:,}: keep the ones that matter, or turn the table on its side."
    check_size(path, n_columns, MAX_COLUMNS, "columns", advice)


def check_unpacked(path: Path, n_bytes: int) -> None:
    advice = "Use fewer rows, or a plain CSV file, which may be of any size."
    check_size(path, n_bytes, MAX_UNPACKED_BYTES, "bytes when unpacked", advice)

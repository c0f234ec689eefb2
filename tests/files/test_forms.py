"""However a table is saved, it loads as the table that was meant."""

import gzip
import math
import random

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nearkin.columns.load import load_table
from nearkin.params.load import LoadParams

CLASSES = ["007", "Käse", "late, paid", 'size 5"', "None"]
COLORS = ["blue", "dark red", "grün", "n°5"]


def random_columns(rng):
    """Return columns by name, the target last. A gap is None, and the first two rows have none."""
    n_rows = rng.randint(8, 40)

    def categories(names):
        return names[:2] * 3 + rng.choices(names, k=n_rows - 6)

    def numbers(digits, scale):
        rest = [round(rng.uniform(-scale, scale), digits) for _ in range(n_rows - 2)]
        return [0.5, -3.0] + [None if rng.random() < 0.1 else value for value in rest]

    columns = {
        f"Größe {j}": numbers(rng.randint(0, 4), 10 ** rng.randint(0, 5))
        for j in range(rng.randint(1, 4))
    }
    if rng.random() < 0.5:
        columns["color"] = categories(rng.sample(COLORS, 3))
    return columns | {"kind": categories(rng.sample(CLASSES, 3))}


def save_text(rng, rows, has_header, path):
    separator = rng.choice([",", ";", "\t", "|", " "])
    decimal = rng.choice(".,")
    gap = rng.choice(["NA", "?", "n/a", "#DIV/0!"] + ([] if separator == " " else ["", " "]))
    quotes_all = rng.random() < 0.2
    padding = rng.choice(["", " "])
    trailing = rng.choice(["", separator])

    def written(value):
        if not isinstance(value, str):
            value = gap if value is None else repr(value).replace(".", decimal)
        if quotes_all or separator in value or '"' in value:
            value = '"' + value.replace('"', '""') + '"'
        return value.ljust(12) if separator == " " else padding + value + padding

    lines = [separator.join(map(written, row)) + trailing for row in rows]
    for _ in range(rng.randint(0, 3)):
        blank = rng.choice(["", "  ", separator * (len(rows[0]) - 1)])
        lines.insert(rng.randint(0, len(lines)), blank)
    if has_header and rng.random() < 0.3:
        lines.insert(0, "Spring survey" + rng.choice(["", separator * (len(rows[0]) - 1)]))
    end = rng.choice(["\n", "\r\n", "\r"])
    text = end.join(lines) + rng.choice(["", end])
    content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    path.write_bytes(gzip.compress(content) if rng.random() < 0.2 else content)


def save_workbook(rng, rows, has_header, path):
    book = openpyxl.Workbook()
    for row in ([["Spring survey"], []] if has_header and rng.random() < 0.5 else []) + rows:
        book.active.append(row)
    book.save(path)


def save_parquet(rng, rows, has_header, path):
    pq.write_table(pa.table(list(map(list, zip(*rows[1:], strict=True))), rows[0]), path)


@pytest.mark.parametrize("seed", range(300))
def test_every_form_of_a_table_loads_the_same(seed, tmp_path):
    rng = random.Random(seed)
    columns = random_columns(rng)
    [save] = rng.choices([save_text, save_workbook, save_parquet], weights=[18, 1, 1])
    has_header = save is save_parquet or rng.random() < 0.7
    restyle = rng.choice([str, str.upper, str.title])
    rows = [list(map(restyle, columns))] * has_header + list(zip(*columns.values(), strict=True))
    save(rng, rows, has_header, tmp_path / "table")

    target = "kind" if has_header else str(len(columns))
    table = load_table(LoadParams(path=str(tmp_path / "table"), target=target), learns=False)

    assert [table.labels.names[label] for label in table.labels.values] == columns.pop("kind")
    for feature, found, meant in zip(table.features, table.values.T, columns.values(), strict=True):
        if isinstance(meant[0], str):
            assert [feature.categories[int(code)] for code in found] == meant
        else:
            np.testing.assert_array_equal(found, [math.nan if x is None else x for x in meant])

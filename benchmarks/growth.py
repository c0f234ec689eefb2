"""How the work around the search grows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import nearkin
from benchmarks.commands import project
from benchmarks.measure import Row, duration, run, seconds, times
from benchmarks.tables import Tables, gaussian, with_missing, write_csv, write_sales


def tenfold(_: Tables) -> Iterator[Row]:
    """Each job on a table with 8 columns, and on ten times the rows."""
    with project(20_000) as folder:
        run(["dvc", "repro", "evaluate"], folder)
        small, large = (_costs(n_rows, folder) for n_rows in (50_000, 500_000))
    for name in small:
        yield {
            "Work": name,
            "50,000 rows": duration(small[name]),
            "500,000 rows": duration(large[name]),
            "Growth": times(large[name] / small[name]),
        }


def _costs(n_rows: int, folder: Path) -> dict[str, float]:
    X, y = gaussian(n_rows, 8)
    sweep = nearkin.sweep_k(X, y, splits=10)
    with TemporaryDirectory() as scratch:
        path = write_csv(Path(scratch, "rows.csv"), X, y)
        predict = ["nearkin", "predict", "--file", path, "--out", Path(scratch, "out.csv")]
        return {
            "reading": seconds(partial(nearkin.read_table, path)),
            "`predict --file`, whole process": seconds(partial(run, predict, folder)),
            "10 splits": seconds(partial(nearkin.sweep_k, X, y, splits=10)),
            "leave-one-out": seconds(partial(nearkin.sweep_k, X, y, splits="leave_one_out")),
            "the estimate": seconds(lambda: sweep.estimate, most=1),
            "the checks": seconds(lambda: sweep.checks, most=1),
            "imputing 10% missing values": seconds(
                partial(nearkin.KNNImputer().fit_transform, with_missing(X))
            ),
        }


def tenfold_published(_: Tables) -> Iterator[Row]:
    """A file with a date, a unit, a postcode and a text, and one with ten times the rows."""
    small, large = (_published_costs(n_rows) for n_rows in (20_000, 200_000))
    for name in small:
        yield {
            "Work": name,
            "20,000 rows": duration(small[name]),
            "200,000 rows": duration(large[name]),
            "Growth": times(large[name] / small[name]),
        }


def _published_costs(n_rows: int) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        path, folder = write_sales(Path(scratch, "sales.csv"), n_rows), Path(scratch, "project")
        run(["nearkin", "init", folder, "--data", path, "--target", "price"])
        predict = ["nearkin", "predict", "--file", path, "--out", Path(scratch, "out.csv")]
        one_row = ["nearkin", "predict", "17/03/2023 10:30", "80 m2", 10_007, "word1 word2"]
        return {
            "`pandas.read_csv`, which leaves the cells as text": seconds(
                partial(pd.read_csv, path)
            ),
            "`read_table`": seconds(partial(nearkin.read_table, path)),
            "`dvc repro`": seconds(partial(run, ["dvc", "repro"], folder), most=1),
            "`predict --file`, whole process": seconds(partial(run, predict, folder)),
            "`predict`, one row": seconds(partial(run, one_row, folder)),
            "importing `sklearn.neighbors`": seconds(
                partial(run, ["python", "-c", "import sklearn.neighbors"])
            ),
        }

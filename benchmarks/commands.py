"""Whole processes: the command and the pipeline."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measure import Row, duration, megabytes, process_cost, run, seconds, times
from benchmarks.tables import Tables, gaussian, write_csv


@contextmanager
def project(n_rows: int = 0, variant: str = "plain") -> Iterator[Path]:
    """Yield a new project on Iris, or on a generated table with 8 columns."""
    with TemporaryDirectory() as scratch:
        data: list[object] = []
        if n_rows:
            path = write_csv(Path(scratch, "table.csv"), *gaussian(n_rows, 8))
            data = ["--data", path, "--target", "label", "--variant", variant]
        run(["nearkin", "init", Path(scratch, "project"), *data])
        yield Path(scratch, "project")


def start_up(_: Tables) -> Iterator[Row]:
    """On Iris, against `python -c "import sklearn.neighbors"`, turn by turn: medians of three."""
    with project() as folder, project(3000, "adjusted") as adjusted:
        run(["dvc", "repro"], folder)
        run(["dvc", "repro", "evaluate"], adjusted)
        numbers = count(16)

        def edit_and_repro() -> None:
            params = folder / "params.yaml"
            params.write_text(re.sub(r"k_max: \d+", f"k_max: {next(numbers)}", params.read_text()))
            run(["dvc", "repro"], folder)

        def compile_afresh() -> None:
            sweep = ["nearkin", "sweep", "data/raw/Iris.csv", "--target", "Species"]
            run(sweep, folder, NUMBA_CACHE_DIR=str(folder.parent / f"cache{next(numbers)}"))

        works = {
            "`nearkin --help`": partial(run, ["nearkin", "--help"]),
            "`nearkin predict`, one row": partial(
                run, ["nearkin", "predict", 5, 3, 1, 0.2], folder
            ),
            "the same from an adjusted model of 3,000 rows": partial(
                run, ["nearkin", "predict", *[0.5] * 8], adjusted
            ),
            "`dvc repro` after a k edit": edit_and_repro,
            "`dvc repro --force`": partial(run, ["dvc", "repro", "--force"], folder),
            "a first `nearkin sweep`, which compiles": compile_afresh,
        }
        yardstick = partial(run, ["python", "-c", "import sklearn.neighbors"])
        for name, work in works.items():
            trials = [(seconds(work, most=1), seconds(yardstick, most=1)) for _ in range(3)]
            ours, theirs = map(median, zip(*trials, strict=True))
            yield {"Work": name, "Time": duration(ours), "In imports": times(ours / theirs)}


def million_rows(_: Tables) -> Iterator[Row]:
    """`dvc repro` from a CSV file of a million rows and 8 columns."""
    for variants in ("plain", "plain,learned,adjusted"):
        with project(1_000_000, variants) as folder:
            total, peak = process_cost(["dvc", "repro"], folder)
            yield {"Variants": variants, "Time": duration(total), "Peak memory": megabytes(peak)}

"""Time and memory."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

Row = dict[str, str]
BIN = Path(sys.executable).parent


def seconds(work: Callable[[], object], budget: float = 2.0, most: int = 7) -> float:
    """Return the best of several runs: as many as fit in the budget, and at least one."""
    time.sleep(0.3)  # The last library's threads may still be spinning.
    times: list[float] = []
    while sum(times) < budget and len(times) < most:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    """Return the most memory that Python and NumPy held at once. Kernels allocate none."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run(command: Sequence[object], folder: Path | None = None, **variables: str) -> str:
    """Run a program as a user would, and return its output."""
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    result = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    return result.stdout


def process_cost(command: Sequence[object], folder: Path) -> tuple[float, int]:
    """Return a program's time, and the peak memory of its largest process."""
    # A child's peak starts at its parent's size, so a small process stands in between.
    between = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=2);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    elapsed, peak = run(["python", "-c", between, *command], folder).split()
    return float(elapsed), int(peak) * (1 if sys.platform == "darwin" else 1024)


def duration(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.1 else f"{1000 * value:.3g} ms"


def megabytes(n_bytes: float) -> str:
    return f"{n_bytes / 1e6:,.0f} MB"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"


def print_table(rows: Iterable[Row]) -> None:
    columns: list[str] = []
    for row in rows:
        if not columns:
            columns = list(row)
            print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
        print(f"| {' | '.join(row.get(column, '') for column in columns)} |", flush=True)

"""Draw all of a report's figures."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Thread

import numpy as np

from nearkin.report.class_figures import regions, scatter_3d
from nearkin.report.findings import Findings
from nearkin.report.score_figures import comparison, heatmap, k_curve
from nearkin.report.style import png
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.tables.feature import Feature


def draw_figures(
    scores: np.ndarray,
    plan: Plan,
    outcome: Outcome,
    findings: Findings,
    features: Sequence[Feature],
    classes: Sequence[str],
) -> dict[str, bytes]:
    """Return PNGs by name, from `scores` (n_splits, n_settings, n_ks) and the findings."""
    matrices = {
        "confusion_fixed_k": (findings.fixed_confusion, findings.fixed_k),
        "confusion_best_k": (findings.best_confusion, outcome.best_k),
    }
    chosen = scores[:, outcome.position(plan)[0]]
    # Importing scikit-learn takes as long as drawing all the rest, so another process does it.
    with _apart(partial(_confusions, matrices, classes)) as confusions:
        figures = {
            "k_curve": k_curve(chosen, plan, outcome),
            "heatmap": heatmap(chosen, plan, outcome),
            "scatter_3d": scatter_3d(findings.portrait, features, classes),
            "regions": regions(findings.portrait, features, classes, outcome.best_k),
        }
        if len(plan.settings) > 1:
            figures["comparison"] = comparison(scores.mean(axis=0), plan, outcome)
        return {name: png(figure) for name, figure in figures.items()} | confusions()


def _confusions(
    matrices: dict[str, tuple[np.ndarray, int]], classes: Sequence[str]
) -> dict[str, bytes]:
    from nearkin.report.confusion_figure import confusion

    return {name: png(confusion(counts, classes, k)) for name, (counts, k) in matrices.items()}


@contextmanager
def _apart(draw: Callable[[], dict[str, bytes]]) -> Iterator[Callable[[], dict[str, bytes]]]:
    """Start `draw` in a forked process, and yield a function that waits for its result."""
    # Forking is safe on Linux alone, and a spawned process would run the stage's script again.
    if sys.platform != "linux":
        yield draw
        return
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _end_with_parent) as pool:
        yield pool.submit(draw).result


def _end_with_parent() -> None:
    """Make this process go quietly on Ctrl-C, and as soon as its parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=watch, daemon=True).start()

"""Draw all of a report's figures."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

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
    with ProcessPoolExecutor(1) as pool:
        drawn_apart = pool.submit(_confusions, matrices, classes)
        figures = {
            "k_curve": k_curve(chosen, plan, outcome),
            "heatmap": heatmap(chosen, plan, outcome),
            "scatter_3d": scatter_3d(findings.portrait, features, classes),
            "regions": regions(findings.portrait, features, classes, outcome.best_k),
        }
        if len(plan.settings) > 1:
            figures["comparison"] = comparison(scores.mean(axis=0), plan, outcome)
        return {name: png(figure) for name, figure in figures.items()} | drawn_apart.result()


def _confusions(
    matrices: dict[str, tuple[np.ndarray, int]], classes: Sequence[str]
) -> dict[str, bytes]:
    from nearkin.report.confusion_figure import confusion

    return {name: png(confusion(counts, classes, k)) for name, (counts, k) in matrices.items()}

"""Draw all of a report's figures."""

from nearkin.data.table import Table
from nearkin.evaluation.findings import Findings
from nearkin.params.choices import VARIANTS
from nearkin.report.bar_figures import feature_bars, ladder
from nearkin.report.chart_figure import chart_figure
from nearkin.report.class_figures import regions, scatter_3d
from nearkin.report.confusion_figure import confusion
from nearkin.report.effect_figure import effect_curves
from nearkin.report.score_figures import comparison, heatmap, k_curve
from nearkin.report.style import png
from nearkin.selection.outcome import Outcome
from nearkin.selection.tallies import Tallies


def draw_figures(
    table: Table, tallies: Tallies, outcome: Outcome, findings: Findings
) -> dict[str, bytes]:
    """Return PNGs by name. `comparison` is drawn only if there are several candidates."""
    features, k, task = table.features, outcome.best_k, outcome.task
    classes, is_learned = findings.classes, VARIANTS[outcome.candidate.variant].is_learned
    figures = {
        "k_curve": k_curve(tallies, outcome),
        "heatmap": heatmap(tallies, outcome),
        "variants": ladder(outcome, findings.peers),
        "features": feature_bars(findings.column_shares, is_learned),
        "effects": effect_curves(findings.effects, features, task),
        "predictions": chart_figure(findings.charts, k),
        "confusion_best_k": confusion(findings.best_confusion, classes, k, task),
        "confusion_fixed_k": confusion(findings.fixed_confusion, classes, findings.fixed_k, task),
        "scatter_3d": scatter_3d(findings.plot_sample, features, classes, task),
        "regions": regions(findings.plot_sample, features, classes, k, task),
    }
    if len(tallies.plan.candidates) > 1:
        figures["comparison"] = comparison(tallies, outcome)
    return {name: png(figure) for name, figure in figures.items()}

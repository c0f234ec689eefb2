"""The small tables that DVC plots, and that users open."""

import re
from collections.abc import Iterable

import numpy as np

from nearkin.evaluation.findings import Findings, Records, class_scores

Columns = dict[str, np.ndarray]


def class_table(findings: Findings) -> Columns:
    return {"class": _inert(findings.classes)} | class_scores(findings.best_confusion)


def confusion_table(findings: Findings) -> Columns:
    """A row for each cell that is not zero."""
    classes, (actual, predicted) = _inert(findings.classes), np.nonzero(findings.best_confusion)
    counts = findings.best_confusion[actual, predicted]
    return {"actual": classes[actual], "predicted": classes[predicted], "count": counts}


def feature_table(findings: Findings) -> Columns:
    shares = np.array(list(findings.column_shares.values()))
    order = np.argsort(-shares, kind="stable")
    return {"feature": _inert(findings.column_shares)[order], "share": shares[order].round(6)}


def chart_table(findings: Findings) -> Columns:
    marks = [
        chart._replace(x=[chart.mark[0]], y=[chart.mark[1]], is_line=False)
        for chart in findings.charts
        if chart.mark
    ]
    charts = [*findings.charts, *marks]
    sizes = [len(chart.x) for chart in charts]
    titles = _inert(f"{chart.title}: {chart.y_name}, by {chart.x_name}" for chart in charts)
    return {
        "chart": titles.repeat(sizes),
        "mark": np.repeat(["line" if chart.is_line else "point" for chart in charts], sizes),
        "x": np.concatenate([chart.x for chart in charts]),
        "y": np.concatenate([chart.y for chart in charts]),
    }


def records_table(records: Records, header: Iterable[str]) -> Columns:
    """DVC needs the file even if there are no records, and then it has only this `header`."""
    if not records:
        return {name: np.array([], str) for name in header}
    return {name: np.array([each[name] for each in records], object) for name in records[0]}


def _inert(texts: Iterable[str]) -> np.ndarray:
    """DVC pastes these into a script in its page, which `</script` would end."""
    pattern, joined = r"(?i)<(?=/?script|!--)", "<\N{WORD JOINER}"
    return np.array([re.sub(pattern, joined, text) for text in texts], object)

"""The evidence in words: a table of the neighbors beside the query, and notes on it."""

from collections.abc import Mapping

import numpy as np

from nearkin.base.errors import count, listing
from nearkin.base.names import name_key
from nearkin.data.feature import Feature, display_value
from nearkin.explanation.answer import class_words, share_text
from nearkin.explanation.explain import Explanation, Neighborhood
from nearkin.model.model import Model

# Up to so many neighbors are all listed. Of more, the nearest few are.
_MOST_LISTED, _NEAREST_FEW = 12, 8
_MOST_COLUMNS, _LONGEST_CELL = 5, 32


def n_listed(evidence: Neighborhood) -> int:
    return len(evidence.rows) if len(evidence.rows) <= _MOST_LISTED else _NEAREST_FEW


def weight_name(model: Model) -> str:
    return "vote" if model.dataset.target.names else "weight"


def cell_text(value: float, feature: Feature, digits: int = 12) -> str:
    if feature.kind == "number" and not np.isnan(value):
        return f"{float(f'{value:.{digits}g}'):.12g}"
    text = display_value(value, feature)
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


def class_tally(model: Model, evidence: Neighborhood) -> list[tuple[str, int, float]]:
    """Return each class among the neighbors, with its rows and its share, heaviest first."""
    target = model.dataset.target
    labels = target.values[evidence.rows]
    sizes, weights = np.bincount(labels), np.bincount(labels, evidence.weights)
    order = np.argsort(-weights, kind="stable")
    return [(target.names[c], sizes[c], weights[c]) for c in order if sizes[c]]


def comparables_table(
    model: Model, found: Explanation, shown: Mapping[str, str]
) -> list[list[str]]:
    dataset, source, evidence = model.dataset, model.source, found.evidence
    n_rows, n_own = len(evidence.rows), n_listed(evidence)
    listed = evidence.rows[:n_own]
    # The lines of the table, as the neighbors that each stands for.
    lines = [slice(at, at + 1) for at in range(n_own)]
    names = [str(source.ids[row]) for row in listed]
    if n_own < n_rows:
        lines.append(slice(n_own, None))
        names.append(f"{n_rows - n_own:,} more")
    weights = np.array([evidence.weights[line].sum() for line in lines])
    if n_own < n_rows:  # The last line takes the rounding, so that the weights add up as printed.
        weights[-1] = 1 - weights[:-1].round(3).sum()
    if n_rows > 1:
        lines.append(slice(None))
        names.append(f"all {n_rows:,}")

    columns = [[source.id_column or "row", "this row", *names]]
    for name, cells in source.shown.items():
        columns.append([name, shown.get(name, ""), *cells[listed].tolist()])
    columns.append([source.target or "label", "", *(_label(model, evidence, at) for at in lines)])
    if model.geometry.trend:
        adjusted = [_adjusted(model, evidence, at) for at in lines]
        columns.append([_own_heading(model, "adjusted"), "", *adjusted])
    shares = [f"{round(each, 3):.1%}" for each in [*weights, 1][: len(lines)]]
    columns.append([_own_heading(model, weight_name(model)), "", *shares])
    distances = [f"{d:.3f}" if d > 0.01 else f"{d:.3g}" for d in evidence.distances[:n_own]]
    columns.append([_own_heading(model, "distance"), "", *distances])
    for at in _compared_features(model, found):
        values = [evidence.values[at], *model.complete[listed, at]]
        marks = [evidence.imputed[at], *np.isnan(dataset.values[listed, at])]
        texts = [
            cell_text(value, dataset.features[at], 6) + "*"
            if is_imputed
            else cell_text(value, dataset.features[at])
            for value, is_imputed in zip(values, marks, strict=True)
        ]
        columns.append([dataset.features[at].name, *texts])
    n_lines = len(lines) + 2
    return [[own[at] if at < len(own) else "" for own in columns] for at in range(n_lines)]


def comparables_notes(model: Model, found: Explanation) -> list[str]:
    dataset, evidence, k = model.dataset, found.evidence, model.settings.k
    notes, compared = [], _compared_features(model, found)
    if dataset.target.names:
        notes += _vote_notes(model, evidence)
    elif model.geometry.trend:
        notes.append(
            f"Each {model.source.target or 'value'} is adjusted for how its row differs from this "
            "one. The prediction is their weighted mean"
            + (", raised to the least that is ever predicted." if evidence.correction else ".")
        )
    if len(evidence.rows) > k:
        notes.append(f"More than k = {k} rows count, because those tied for last place share it.")
    if imputed := [
        f"{dataset.features[j].name} = {cell_text(evidence.values[j], dataset.features[j], 6)}"
        for j in np.flatnonzero(evidence.imputed)
        if not dataset.features[j].of
    ]:
        notes.append(f"Missing here, and filled from like rows: {listing(imputed, most=10)}.")
    rows = dataset.values[evidence.rows[: n_listed(evidence)]]
    if evidence.imputed[compared].any() or np.isnan(rows[:, compared]).any():
        notes.append("* marks a value that was missing.")
    return notes


def _vote_notes(model: Model, evidence: Neighborhood) -> list[str]:
    tally = listing(
        f"{name} ({count(n_rows, 'row')}, {share_text(weight)} of the vote)"
        for name, n_rows, weight in class_tally(model, evidence)
    )
    notes, name = (
        [f"In all, they are {tally}."],
        class_words(model, evidence.prediction.values),
    )
    if model.geometry.trend:
        notes.append(
            f"A row's vote for {name} starts at 100% or 0%, and is adjusted up or down for how "
            "that row differs from this one."
        )
    vote = evidence.total - evidence.correction
    if share_text(vote) != share_text(evidence.total):
        notes.append(
            f"Allowing for how sure such a vote can be, {vote:.0%} for {name} counts as "
            f"{share_text(evidence.total)}."
        )
    return notes


def _compared_features(model: Model, found: Explanation) -> list[int]:
    """Return the first feature of the columns with the largest reasons, in the table's order."""
    columns = list(model.dataset.columns.items())
    order = np.argsort(-abs(found.parts), kind="stable")
    chief = [columns[j][1] for j in order if columns[j][0] not in model.source.shown]
    return sorted(chief[:_MOST_COLUMNS])


def _own_heading(model: Model, heading: str) -> str:
    """The user's table may have a weight or a distance too."""
    theirs = [*model.dataset.columns, *model.source.shown, model.source.target or ""]
    return f"{heading} (kNN)" if heading in map(name_key, theirs) else heading


def _label(model: Model, evidence: Neighborhood, line: slice) -> str:
    target = model.dataset.target
    labels, weights = target.values[evidence.rows[line]], evidence.weights[line]
    if not target.names:
        return target.text(np.average(labels, weights=weights))
    if not np.ptp(labels):
        return target.text(labels[0])
    winner = evidence.prediction.values
    return f"{target.text(winner)} ({share_text(np.average(labels == winner, weights=weights))})"


def _adjusted(model: Model, evidence: Neighborhood, line: slice) -> str:
    mean = np.average(evidence.adjusted[line], weights=evidence.weights[line])
    return f"{mean:z.0%}" if model.dataset.target.names else model.dataset.target.text(mean)

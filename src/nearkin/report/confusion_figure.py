"""The confusion matrix."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

from nearkin.base.scores import ratio
from nearkin.report.style import CENTERED, INK, new_figure, shown, styled

_MOST_CLASSES = 30


@styled
def confusion(counts: np.ndarray, classes: Sequence[str], k: int, task: str) -> Figure:
    """Draw counts with a row for each true class, shaded by their share of that row."""
    noun, right = {"classes": ("class", "right"), "numbers": ("band", "in the right band")}[task]
    subtitle = f"{counts.trace():,} of {counts.sum():,} validation predictions are {right}"
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    if len(classes) > _MOST_CLASSES:
        mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
        kept = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
        subtitle += f"; the {_MOST_CLASSES} most confused of {len(classes):,} classes"
        counts, shares = counts[np.ix_(kept, kept)], shares[np.ix_(kept, kept)]
        classes = [classes[label] for label in kept]

    names = shown(classes)
    longest = max(map(len, names))
    side = min(3.0 + 0.2 * len(names), 8)
    cell = 72 * side / len(names)  # in points
    is_slanted = longest * 5.4 > cell
    width, height = side + 0.7 + 0.075 * longest, side + 1.1 + 0.05 * longest * is_slanted
    figure = new_figure(f"Confusion matrix at k = {k}", subtitle, width, height)
    axes = figure.subplots()
    ConfusionMatrixDisplay(shares, display_labels=names).plot(
        ax=axes,
        cmap="Blues",
        include_values=False,
        colorbar=False,
        # A square root keeps rare mistakes visible beside the diagonal.
        im_kw={"norm": PowerNorm(0.5, 0, 1), "aspect": "auto"},
    )
    size = min(12, cell / (0.7 * len(str(counts.max())) + 0.4))
    for (row, column), number in np.ndenumerate(counts):
        if number or len(names) <= 10:
            color = "white" if shares[row, column] > 0.35 else INK
            axes.text(column, row, str(number), color=color, size=size, **CENTERED)
    if is_slanted:
        axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set(xlabel=f"predicted {noun}", ylabel=f"true {noun}")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure

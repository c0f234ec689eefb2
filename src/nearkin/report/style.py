"""How every figure looks, and how users' text gets into one unharmed."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

INK, MUTED, BLUE, ORANGE = "#1f2933", "#616e7c", "#1763a6", "#d9590b"
# For the numbers in cells. Leaving them out of the layout saves measuring each one.
CENTERED: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
_FONT = "DejaVu Sans"  # It ships with matplotlib, so the bytes are the same everywhere.
_STYLE = {
    "figure.dpi": 150,
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
# Fonts found on this machine for characters that the usual one lacks.
_fallback_fonts: set[str] = set()


class Picture(Figure):
    """A figure that a notebook can show without pyplot."""

    def _repr_png_(self) -> bytes:
        return png(self)


@contextmanager
def _our_style() -> Iterator[None]:
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        _use_known_fonts()
        yield


def _use_known_fonts() -> None:
    mpl.rcParams["font.family"] = [_FONT, *sorted(_fallback_fonts)]


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw with our style, whatever the user's matplotlibrc says."""
    return _our_style()(draw)


def new_figure(title: str, subtitle: str, width: float = 7.0, height: float = 4.2) -> Figure:
    """Start a figure. Call `shown` on the users' text first, so that its fonts are known."""
    _use_known_fonts()
    below_titles = (0, 0, 1, 1 - 0.55 / height)
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.08, rect=below_titles)
    figure = Picture((width, height), layout=layout)
    figure.text(0.12 / width, 1 - 0.27 / height, title, size=12, weight="bold")
    figure.text(0.12 / width, 1 - 0.48 / height, subtitle, size=9, color=MUTED)
    return figure


@_our_style()
def png(figure: Figure) -> bytes:
    """Render in our style too, since ticks, layout and glyphs are settled only now."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    # Not savefig, which draws everything twice and follows the user's own settings.
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(file, metadata={"Software": None})
    return file.getvalue()


def capitalized(text: str) -> str:
    return text[0].upper() + text[1:]


def shown(texts: Iterable[str], most: int = 24) -> list[str]:
    """Return users' text as matplotlib must be given it: short, drawable, and never as maths."""
    result = []
    for text in texts:
        text = "".join(c if _is_drawable(c) else ascii(c)[1:-1] for c in " ".join(text.split()))
        if len(text) > most:
            text = f"{text[: most - 9]}\N{HORIZONTAL ELLIPSIS}{text[-8:]}"
        result.append(text.replace("$", r"\$"))
    return result


@cache
def _is_drawable(character: str) -> bool:
    if character.isascii():
        return character.isprintable()
    fonts = sorted(
        font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name)
    )
    for font in fonts:
        is_plain = font.style == "normal" and font.weight in (400, 500, "normal")
        # That font has a placeholder for every character, and no real ones.
        is_usable = is_plain and not font.name.startswith("Last Resort")
        if is_usable and font_manager.get_font(font.fname).get_char_index(ord(character)):
            _fallback_fonts.update({font.name} - {_FONT})
            return True
    return False

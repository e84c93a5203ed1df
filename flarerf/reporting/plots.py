"""The colours and Matplotlib settings of every plot."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

INK, GREY, ACCENT, WARNING = "#1d2430", "#8a919c", "#14628f", "#b3261e"
_STYLE: dict[str, Any] = {
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e8ec",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 170,
    "svg.fonttype": "none",  # The browser's fonts draw the text, so labels in any script are legible.
    "svg.hashsalt": "",  # The same plot gives the same file.
}


@contextmanager
def plot_style(*, math: bool = False) -> Iterator[None]:
    """Draw and save figures within this. Without `math`, dollar signs in users' labels stay as typed."""
    with matplotlib.style.context(["default", _STYLE, {"text.parse_math": math}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def as_svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()

"""The look that all figures share, and their conversion to SVG."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import cycle
from typing import Any

from matplotlib import colormaps, style
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from fairens.document.wording import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes back them up.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MORE_COLOURS = ("#882255", "#999933", "#332288", "#8C564B", "#44AA99", "#AA4499", "#117733")
MARKERS = "os^DvPX*<>"
GREY = "#6B7280"

_STYLE = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "grid.color": "#E5E7EB",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fairens",  # with this and no date, the same figure gives the same bytes
    "text.parse_math": False,  # a "$" in a user's label is a dollar sign
}


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's own fonts draw the text
        yield Figure(figsize=(width, height), layout="constrained")


def to_svg(figure: Figure) -> str:
    figure.savefig(text := StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def looks() -> Iterator[dict[str, Any]]:
    pairs = zip(cycle(COLOURS), cycle(MARKERS))
    return ({"color": colour, "marker": marker} for colour, marker in pairs)


def own_looks(count: int) -> list[dict[str, Any]]:
    """Looks of which no two share a colour."""
    named = [*COLOURS, *_MORE_COLOURS]
    spread = map(to_hex, colormaps["turbo"].resampled(count)(range(count)))
    pairs = zip(named[:count] if count <= len(named) else spread, cycle(MARKERS), strict=False)
    return [{"color": colour, "marker": marker} for colour, marker in pairs]


def caption(text: str, most: int = 44) -> str:
    """Short enough for a legend or an axis, and free of characters that XML forbids."""
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"

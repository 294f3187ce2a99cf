"""Accuracy against a gap: each row with its intervals and its label, and the Pareto front."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.transforms import Bbox

from fairens.document.canvas import GREY, caption, own_looks
from fairens.experiment.config.rows import SummaryRow, as_text
from fairens.experiment.results import Results
from fairens.fairness.groups import Floats, Indices
from fairens.fairness.statistics import margin_of_error

NOISE_FLOORS = {"sd": "noise_floor", "eo": "eo_noise_floor"}
MAX_LABELS = 24
MAX_INTERVALS = 16
NEAR = 4  # in points; a label further away is tied to its marker
CAPTION = (
    "Higher and further left is better. Points are means over splits, labelled with their grid "
    "values. The stepped line joins the rows that no other beats on both counts. Thin bars are 95% "
    "intervals, which a crowded plot gives for the middle point of each curve. The shaded band is "
    "the median gap that chance alone would give."
)


class Label(NamedTuple):
    axes: Any
    text: str
    point: Floats
    reach: Floats  # of the point's intervals
    colour: str


def draw_tradeoff(
    axes: Any,
    results: Results,
    series: dict[str, list[SummaryRow]],
    gap: str,
    *,
    small: bool = False,
) -> tuple[dict[str, Any], list[Label]]:
    """Draw one panel. Return its legend's entries, and its labels with the Pareto front's first.

    A `small` panel leaves the methods' names to the legend.
    """
    drawn, labels, middles = {}, [], []
    for (name, all_rows), look in zip(series.items(), own_looks(len(series)), strict=True):
        rows = [row for row in all_rows if row in results.by_row]
        for row in rows:
            values = [as_text(v) for key, v in row.point.items() if _varies(key, all_rows)]
            if not small and row is rows[-1]:
                values.insert(0, name)
            text = caption(" ".join(values), 30)
            trials = results.by_row[row][[gap, "accuracy"]]
            reach = margin_of_error(trials, results.plan.overlap)
            labels.append(Label(axes, text, trials.mean().to_numpy(), reach, look["color"]))
        if rows:
            middles.append(labels[-len(rows) :][len(rows) // 2])
            means = np.array([label.point for label in labels[-len(rows) :]])
            [drawn[name]] = axes.plot(*means.T, **look, linewidth=1, markersize=5, alpha=0.9)

    labels = [label for label in labels if np.isfinite(label.point).all()]
    points = np.array([label.point for label in labels]).reshape(-1, 2)
    front = pareto_front(points)
    [drawn["Pareto front"]] = axes.step(
        *points[front].T, where="post", color="black", linewidth=2.5, alpha=0.18, zorder=1
    )
    drawn |= _reference_lines(axes, results, gap)
    if small:  # frame the points, however far their intervals reach
        axes.margins(0.08, 0.15)
        axes.autoscale_view()
        axes.autoscale(False)
    labels = [labels[at] for at in (*front, *np.setdiff1d(range(len(labels)), front).astype(int))]
    for label in middles if small or len(labels) > MAX_INTERVALS else labels:
        bars = {"fmt": "none", "ecolor": label.colour, "elinewidth": 0.7, "alpha": 0.4}
        axes.errorbar(*label.point, *label.reach[::-1], **bars)
    axes.set_xlim(left=0)
    return drawn, labels[: max(MAX_LABELS, len(front))]


def _reference_lines(axes: Any, results: Results, gap: str) -> dict[str, Any]:
    drawn = {"constant": axes.axhline(results.constant_accuracy, color=GREY, linestyle="--", lw=1)}
    if gap in NOISE_FLOORS:
        floors = [results.summaries[row][f"{NOISE_FLOORS[gap]}_mean"] for row in results.methods]
        if np.isfinite(floors).any():
            drawn["noise floor"] = axes.axvspan(0, np.nanmedian(floors), color=GREY, alpha=0.12)
    return drawn


def pareto_front(points: Floats) -> Indices:
    """Of (gap, accuracy) points, those that no other beats on both, from the smallest gap up."""
    order = np.lexsort((-points[:, 1], points[:, 0]))
    best_so_far = np.maximum.accumulate(np.append(-np.inf, points[order, 1]))[:-1]
    return order[points[order, 1] > best_so_far]


def place_labels(figure: Any, labels: Sequence[Label]) -> None:
    """Put each label at the nearest free spot. One that has none is left to the legend."""
    figure.draw_without_rendering()  # settles the layout, so that sizes on the page are known
    figure.set_layout_engine("none")
    renderer, pixels = figure.canvas.get_renderer(), figure.dpi / 72
    centres = [label.axes.transData.transform(label.point) for label in labels]
    taken = [Bbox([centre - 3 * pixels, centre + 3 * pixels]) for centre in centres]
    sides = [(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)]
    for (axes, text, point, _, colour), centre in zip(labels, centres, strict=True):
        style = {"fontsize": 7, "color": colour, "ha": "center", "va": "center"}
        note = axes.annotate(text, point, (0, 0), textcoords="offset points", **style)
        half = note.get_window_extent(renderer).size / 2
        for distance, side in product((NEAR, 10, 17), sides) if text else ():
            offset = np.array(side) * (half + distance * pixels)
            box = Bbox([centre + offset - half, centre + offset + half])
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                note.xyann = offset / pixels
                taken.append(box.padded(pixels))
                if distance > NEAR:
                    thread = {"arrowstyle": "-", "color": colour, "lw": 0.4, "shrinkA": 0}
                    end = np.array(side) * distance
                    axes.annotate("", point, end, textcoords="offset points", arrowprops=thread)
                break
        else:
            note.remove()


def _varies(parameter: str, rows: Sequence[SummaryRow]) -> bool:
    return len({as_text(row.point[parameter]) for row in rows}) > 1

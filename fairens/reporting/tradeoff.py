"""Accuracy against a gap: each row with its intervals and its label, and the Pareto front."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.transforms import Bbox

from fairens.experiment.rows import Row, as_text
from fairens.fairness.groups import Floats, Indices
from fairens.fairness.statistics import margin_of_error
from fairens.reporting.canvas import COLOURS, GREY, caption, looks
from fairens.reporting.equal_gap import NOISE_FLOORS
from fairens.reporting.results import Results

MAX_LABELS = 60
CAPTION = (
    "Higher and further left is better. Points are means over splits, with 95% intervals and "
    "their grid values. The "
    "stepped line joins the rows that no other beats on both counts. The shaded band is the median "
    "gap that chance alone would give."
)

Label = tuple[Any, str, Floats, str]  # the axes, the text, its point and its colour


def draw_tradeoff(
    axes: Any, results: Results, series: dict[str, list[Row]], gap: str, *, small: bool = False
) -> tuple[dict[str, Any], list[Label]]:
    """Draw one panel. Return its legend's entries, and its labels with the Pareto front's first.

    A `small` panel leaves the methods' names to the legend, and frames the points alone.
    """
    drawn, labels, intervals = {}, [], []
    for place, ((name, all_rows), look) in enumerate(zip(series.items(), looks(), strict=False)):
        if place >= len(COLOURS):  # the colours come round again
            look = look | {"markerfacecolor": "none", "linestyle": "--"}
        if not (rows := [row for row in all_rows if row in results.by_row]):
            continue
        trials = [results.by_row[row][[gap, "accuracy"]] for row in rows]
        means = np.array([each.mean() for each in trials])
        reach = np.array([margin_of_error(each, results.overlap) for each in trials])
        intervals.append((means, reach, look["color"]))
        [drawn[name]] = axes.plot(*means.T, **look, linewidth=1, markersize=5, alpha=0.9)
        for row, point in zip(rows, means, strict=True):
            values = [as_text(v) for key, v in row.point.items() if _varies(key, all_rows)]
            text = " ".join([name] * (not small and row is rows[-1]) + values)
            labels.append((axes, caption(text, 30), point, look["color"]))

    labels = [label for label in labels if np.isfinite(label[2]).all()]
    points = np.array([label[2] for label in labels]).reshape(-1, 2)
    front = pareto_front(points)
    [drawn["Pareto front"]] = axes.step(
        *points[front].T, where="post", color="black", linewidth=2.5, alpha=0.18, zorder=1
    )
    drawn["constant"] = axes.axhline(results.constant_accuracy, color=GREY, linestyle="--", lw=1)
    if gap in NOISE_FLOORS:
        floors = [results.summaries[row][f"{NOISE_FLOORS[gap]}_mean"] for row in results.methods]
        if np.isfinite(floors).any():
            drawn["noise floor"] = axes.axvspan(0, np.nanmedian(floors), color=GREY, alpha=0.12)
    if small:
        axes.margins(0.08, 0.15)
        axes.autoscale_view()
        axes.autoscale(False)
    for means, reach, colour in intervals:
        axes.errorbar(
            *means.T, *reach.T[::-1], fmt="none", ecolor=colour, elinewidth=0.7, alpha=0.3
        )
    axes.set_xlim(left=0)
    order = [*front, *(at for at in range(len(labels)) if at not in front)]
    return drawn, [labels[at] for at in order[:MAX_LABELS]]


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
    centres = [axes.transData.transform(point) for axes, _, point, _ in labels]
    taken = [Bbox([centre - 3 * pixels, centre + 3 * pixels]) for centre in centres]
    sides = [(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)]
    for (axes, text, point, colour), centre in zip(labels, centres, strict=True):
        style = {"fontsize": 7, "color": colour, "ha": "center", "va": "center"}
        note = axes.annotate(text, point, (0, 0), textcoords="offset points", **style)
        half = note.get_window_extent(renderer).size / 2
        for distance, side in product((4, 9, 15), sides) if text else ():
            offset = np.array(side) * (half + distance * pixels)
            box = Bbox([centre + offset - half, centre + offset + half])
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                note.xyann = offset / pixels
                taken.append(box.padded(pixels))
                break
        else:
            note.remove()


def _varies(parameter: str, rows: Sequence[Row]) -> bool:
    return len({as_text(row.point[parameter]) for row in rows}) > 1

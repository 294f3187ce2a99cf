"""A run's figures: the trade-off, the spread over splits, and a sweep for each grid parameter."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np

from fairens.experiment.plan import Row, show
from fairens.fairness.goal import CRITERIA, FLOORS
from fairens.reporting.canvas import COLOURS, GREY, canvas, caption, looks, to_svg
from fairens.reporting.document import Picture
from fairens.reporting.results import Results

MAX_SPREADS = 16
MAX_IN_LEGEND = 16
GAP_NAMES = {name: f"gap in {rate} ({name.upper()})" for name, rate in CRITERIA.items()}


def draw_figures(results: Results, gap: str = "sd", *, sweeps: bool = True) -> list[Picture]:
    rows = results.methods
    if not rows:
        return []
    pictures = [_tradeoff(results, rows, gap)]
    if sweeps:
        parameters = dict.fromkeys(name for row in rows for name in row.point)
        pictures += [_sweep(results, rows, name) for name in parameters]
    if results.plan.splits > 1 and len(rows) <= MAX_SPREADS:
        pictures.append(_spread(results, rows, gap))
    return pictures


def _tradeoff(results: Results, rows: list[Row], gap: str) -> Picture:
    with canvas(8, 4) as figure:
        axes = figure.subplots()
        drawn: dict[str, Any] = {}
        for (name, series), look in zip(_series(rows).items(), looks(), strict=False):
            gaps, accuracies = (_means(results, series, each) for each in (gap, "accuracy"))
            [drawn[name]] = axes.plot(gaps, accuracies, **look, linewidth=1, alpha=0.85)
        drawn["constant"] = axes.axhline(results.constant_accuracy, color=GREY, linestyle="--")
        floors = _means(results, rows, FLOORS[gap])
        if np.isfinite(floors).any():
            drawn["noise floor"] = axes.axvspan(0, np.nanmedian(floors), color=GREY, alpha=0.15)
        axes.set(xlabel=GAP_NAMES[gap], ylabel="accuracy", xlim=(0, None))
        _legend(figure, drawn)
        return Picture(
            "tradeoff.svg",
            "Accuracy against the gap, as means over splits: higher and further left is better. "
            "The shaded band is the median gap that chance alone would give.",
            to_svg(figure),
        )


def _sweep(results: Results, rows: list[Row], parameter: str) -> Picture:
    swept = [row for row in rows if parameter in row.point]
    numeric = all(_is_number(row.point[parameter]) for row in swept)
    with canvas(10.5, 3.4) as figure:
        drawn: dict[str, Any] = {}
        for axes, metric in zip(figure.subplots(1, 3), ("sd", "eo", "error"), strict=True):
            for (name, series), look in zip(
                _series(swept, parameter).items(), looks(), strict=False
            ):
                values = [row.point[parameter] for row in series]
                places = values if numeric else [caption(show(value), 24) for value in values]
                [drawn[name]] = axes.plot(
                    places, _means(results, series, metric), **look, ms=4, lw=1 if numeric else 0
                )
            axes.set(xlabel=parameter, ylabel=GAP_NAMES.get(metric, metric))
            if metric in GAP_NAMES:
                axes.set_ylim(bottom=0)
            if not numeric:
                axes.tick_params(axis="x", labelrotation=90)
                axes.set_xlim(-0.5, len(axes.get_xticks()) - 0.5)
        drawn["constant"] = axes.axhline(1 - results.constant_accuracy, color=GREY, linestyle="--")
        _legend(figure, drawn)
        words = f"The gaps and the error against {parameter}, as means over splits."
        return Picture(f"sweep-{parameter}.svg", words, to_svg(figure))


def _spread(results: Results, rows: list[Row], gap: str) -> Picture:
    with canvas(8, 1 + 0.32 * len(rows)) as figure:
        axes = figure.subplots()
        for place, row in enumerate(rows):
            gaps = results.by_row[row][gap].dropna()
            heights = place + np.linspace(-0.22, 0.22, len(gaps))
            axes.plot(gaps, heights, ".", color=COLOURS[0], alpha=0.45, markeredgewidth=0)
            axes.plot([gaps.mean()] * 2, [place - 0.35, place + 0.35], color="black")
        axes.set_yticks(range(len(rows)), [fill(caption(row.name, 72), 40) for row in rows])
        axes.set(xlabel=GAP_NAMES[gap], xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
        return Picture(
            "spread.svg", "Each split's gap (dots) and their mean (bar).", to_svg(figure)
        )


def _series(rows: Sequence[Row], along: str | None = None) -> dict[str, list[Row]]:
    """Rows that one line joins: those that differ only `along`, or in their last number."""
    series: dict[str, list[Row]] = {}
    for row in rows:
        numbers = [name for name, value in row.point.items() if _is_number(value)]
        varied = along or (numbers[-1] if numbers else None)
        others = [
            f"{name}={show(value)}" if name in numbers else show(value)
            for name, value in row.point.items()
            if name != varied
        ]
        series.setdefault(", ".join([row.label, *others]), []).append(row)
    return series


def _legend(figure: Any, drawn: dict[str, Any]) -> None:
    names = list(drawn)[-MAX_IN_LEGEND:]
    figure.legend([drawn[name] for name in names], map(caption, names), loc="outside right upper")


def _means(results: Results, rows: Sequence[Row], metric: str) -> list[float]:
    return [results.summaries[row][f"{metric}_mean"] for row in rows]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)

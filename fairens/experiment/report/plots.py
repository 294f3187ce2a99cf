"""A run's figures: the trade-off, the spread over splits, and a sweep for each grid parameter."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg

from fairens.document.blocks import Picture
from fairens.document.canvas import COLOURS, GREY, canvas, caption, own_looks, to_svg
from fairens.experiment.config.rows import SummaryRow, as_text
from fairens.experiment.leaderboard import common_gap, families
from fairens.experiment.report.summary import GAP_NAMES
from fairens.experiment.report.tradeoff import CAPTION, draw_tradeoff, place_labels
from fairens.experiment.results import Results
from fairens.fairness.statistics import margin_of_error

MAX_SPREADS = 16
MAX_IN_LEGEND = 20
TICK_ROOM = 0.12  # the share of an axis that one tick's label needs


def draw_figures(results: Results, gap: str = "sd", *, sweeps: bool = True) -> list[Picture]:
    if results.study.across_datasets:
        return _across_datasets(results)
    rows = results.methods
    if not rows:
        return []
    pictures = [_tradeoff("tradeoff", "Accuracy against the gap.", [results], _series(rows), gap)]
    if sweeps:
        parameters = dict.fromkeys(name for row in rows for name in row.point)
        pictures += [_sweep(results, rows, name) for name in parameters]
    if results.plan.splits > 1 and len(rows) <= MAX_SPREADS:
        pictures.append(_spread(results, rows, gap))
    return pictures


def _across_datasets(results: Results) -> list[Picture]:
    """A panel for each dataset, and on a leaderboard a figure for each criterion and learner."""
    board, experiments = results.study.config.leaderboard, results.experiments
    if not board:
        series = _series([row for row in results.plan.rows if not row.is_reference])
        return [_tradeoff("tradeoff", "Accuracy against the gap.", experiments, series, "sd")]
    key = "The gap is on a square-root scale, and the leaderboard is read at the dotted line."
    contests = [
        (f"Base learner: {learner}. {key}", {c.label: c.rows for c in family}, criterion)
        for criterion in board.criterion
        for learner, family in families(results.plan, criterion).items()
    ]
    return [
        _tradeoff(f"tradeoff-{number}", words, experiments, series, criterion)
        for number, (words, series, criterion) in enumerate(contests, 1)
    ]


def _tradeoff(
    name: str,
    words: str,
    panels: Sequence[Results],
    series: dict[str, list[SummaryRow]],
    gap: str,
) -> Picture:
    across, down = min(len(panels), 2), ceil(len(panels) / 2)
    with canvas(*((8, 4.4) if across == 1 else (10, 3.2 * down))) as figure:
        FigureCanvasAgg(figure)  # measures the labels
        drawn: dict[str, Any] = {}
        labels = []
        for place, results in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, place)
            entries, own = draw_tradeoff(axes, results, series, gap, small=across > 1)
            axes.set(xlabel=GAP_NAMES[gap], ylabel="accuracy")
            axes.set_title(caption(results.plan.name) if across > 1 else "", loc="left")
            if results.study.config.leaderboard:
                _mark_gap(axes, common_gap(results.plan, gap))
            else:
                axes.locator_params("x", nbins=5)
            drawn |= entries
            labels += own
        _legend(figure, drawn)
        place_labels(figure, labels)
        return _picture(panels[0], name, f"{words} {CAPTION}", figure)


def _mark_gap(axes: Any, gap: float) -> None:
    """A square-root scale parts the corrected models, which crowd near zero."""
    axes.axvline(gap, color="black", linestyle=":", linewidth=1)
    widest = np.fmax(axes.get_xlim()[1], 1.1 * gap)
    axes.set_xscale("function", functions=(lambda x: np.sqrt(np.maximum(x, 0)), np.square))
    ticks = [0.0]
    for tick in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 1):
        if tick <= widest and np.sqrt(tick) - np.sqrt(ticks[-1]) > TICK_ROOM * np.sqrt(widest):
            ticks.append(tick)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xlim(0, widest)


def _picture(results: Results, name: str, words: str, figure: Any) -> Picture:
    pdf = BytesIO()
    if results.plan.config.pdf:
        with rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(f"{name}.svg", words, to_svg(figure), pdf.getvalue() or None)


def _sweep(results: Results, rows: list[SummaryRow], parameter: str) -> Picture:
    swept = [row for row in rows if parameter in row.point]
    numeric = all(_is_number(row.point[parameter]) for row in swept)
    lines = _series(swept, parameter)
    with canvas(10.5, 3.4) as figure:
        drawn: dict[str, Any] = {}
        for axes, metric in zip(figure.subplots(1, 3), ("sd", "eo", "error"), strict=True):
            for (name, series), look in zip(lines.items(), own_looks(len(lines)), strict=True):
                values = [row.point[parameter] for row in series]
                positions = values if numeric else [caption(as_text(value), 24) for value in values]
                trials = [results.by_row[row][metric] for row in series]
                reach = [margin_of_error(values, results.plan.overlap) for values in trials]
                means = [values.mean() for values in trials]
                style = {"ms": 4, "lw": 1 if numeric else 0, "elinewidth": 0.5}
                drawn[name] = axes.errorbar(positions, means, reach, **look, **style)
            axes.set(xlabel=parameter, ylabel=GAP_NAMES.get(metric, metric))
            if metric in GAP_NAMES:
                axes.set_ylim(bottom=0)
            if numeric:
                axes.locator_params("x", nbins=4)
            else:
                axes.tick_params(axis="x", labelrotation=90)
                axes.set_xlim(-0.5, len(axes.get_xticks()) - 0.5)
        drawn["constant"] = axes.axhline(1 - results.constant_accuracy, color=GREY, linestyle="--")
        _legend(figure, drawn)
        words = f"The gaps and the error against {parameter}, as means with 95% intervals."
        return _picture(results, f"sweep-{parameter}", words, figure)


def _spread(results: Results, rows: list[SummaryRow], gap: str) -> Picture:
    with canvas(8, 1 + 0.32 * len(rows)) as figure:
        axes = figure.subplots()
        for place, row in enumerate(rows):
            gaps = results.by_row[row][gap].dropna()
            heights = place + np.linspace(-0.22, 0.22, len(gaps))
            axes.plot(gaps, heights, ".", color=COLOURS[0], alpha=0.45, markeredgewidth=0)
            axes.plot([gaps.mean()] * 2, [place - 0.35, place + 0.35], color="black")
        axes.set_yticks(range(len(rows)), [fill(caption(row.name, 72), 40) for row in rows])
        axes.set(xlabel=GAP_NAMES[gap], xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
        return _picture(results, "spread", "Each split's gap (dots) and their mean (bar).", figure)


def _series(rows: Sequence[SummaryRow], along: str | None = None) -> dict[str, list[SummaryRow]]:
    """Rows that one line joins: those that differ only `along`, or in their last number."""
    series: dict[str, list[SummaryRow]] = {}
    for row in rows:
        numbers = [name for name, value in row.point.items() if _is_number(value)]
        varied = along or (numbers[-1] if numbers else None)
        others = [
            f"{name}={as_text(value)}" if name in numbers else as_text(value)
            for name, value in row.point.items()
            if name != varied
        ]
        series.setdefault(", ".join([row.label, *others]), []).append(row)
    return series


def _legend(figure: Any, drawn: dict[str, Any]) -> None:
    names = list(drawn)[-MAX_IN_LEGEND:]
    figure.legend([drawn[name] for name in names], map(caption, names), loc="outside right upper")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)

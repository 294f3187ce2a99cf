"""An audit's figures."""

from collections.abc import Mapping
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fairens.auditing.comparisons import Comparison, Question, Standing
from fairens.auditing.groupings import Partition
from fairens.auditing.phrases import as_wanted, limit_words, standing_words
from fairens.document.blocks import Picture
from fairens.document.canvas import COLOURS, GREY, canvas, caption, looks, to_svg
from fairens.fairness.constraints import FOUR_FIFTHS, MEAN
from fairens.fairness.judging import Judgement

WIDTH = 6.4
MAX_ROWS = 25  # what a printed page holds
MAX_LINES = 7
MAX_RATIO = 1.6
LOOKS: dict[Standing, dict[str, Any]] = {
    Standing.NOT_SHOWN: {"color": GREY, "marker": "o"},
    Standing.OVER_BY_CHANCE: {"color": GREY, "marker": "s"},
    Standing.BEHIND_WITHIN: {"color": "#0072B2", "marker": "^"},
    Standing.BEHIND: {"color": "#A16207", "marker": "v"},
    Standing.OVER: {"color": "#C2410C", "marker": "D"},
}
BEYOND: dict[str, Any] = {"color": "#FDEBDD", "zorder": 0, "linewidth": 0}


def standings_figure(question: Question, limit: Judgement) -> Picture:
    """Each group's figure, with the interval that its standing rests on."""
    bound, members = limit.constraint.bound, limit.estimates.members
    cases = {at: _drawn(question, at) for at in np.flatnonzero(members).tolist()}
    ranked = sorted(cases, key=lambda at: (-getattr(cases[at], "standing", 0), -members[at]))
    shown = sorted(ranked[:MAX_ROWS])
    scale, even = (100, 0) if bound.measure == "gap" else (1, 1)
    with canvas(WIDTH, 0.7 + 0.3 * len(shown)) as figure:
        axes = figure.subplots()
        remarks, ends = [], [even, scale * bound.value]
        for place, at in enumerate(shown):
            if case := cases[at]:
                drawn = limit.contrasts[bound.measure][:, at, case.other]
                value, *span = scale * np.minimum(drawn, 2 * MAX_RATIO)
                look = LOOKS[case.standing]
                axes.plot(span, [place, place], color=look["color"], linewidth=1.8)
                axes.plot(value, place, **look, markersize=5.5, zorder=3)
                remark = standing_words(case)
                if case.other != question.reference:
                    remark += f"\nagainst {caption(case.pair.other, 18)}"
                remarks.append((remark, look["color"]))
                ends += [end for end in span if np.isfinite(end)]
            elif at == question.reference:
                axes.plot(even, place, "o", color="black", markerfacecolor="white", zorder=3)
                remarks.append(("reference", "black"))
            else:
                remarks.append(("undefined", GREY))
        like = "like-for-like " * bool(question.controls)
        if bound.measure == "gap":
            margin = 0.06 * np.ptp(ends) + 0.2
            axes.set_xlim(max(ends) + margin, min(ends) - margin)  # worse lies left, as for ratios
            axes.set_xlabel(f"points behind in {like}{question.measure.words}")
        else:
            axes.set_xlim(max(min(ends) - 0.1, -0.03), np.clip(max(ends) + 0.05, 1.05, MAX_RATIO))
            axes.set_xlabel(like + limit.constraint.name)
        axes.axvspan(axes.get_xlim()[0], scale * bound.value, **BEYOND)
        axes.axvline(scale * bound.value, color=LOOKS[Standing.OVER]["color"], linestyle="--", lw=1)
        _name_rows(axes, [question.names[at] for at in shown])
        side = axes.secondary_yaxis("right")
        side.set_yticks(range(len(shown)), [text for text, _ in remarks], fontsize=8)
        side.tick_params(length=0)
        side.spines["right"].set_visible(False)
        for label, (_, colour) in zip(side.get_yticklabels(), remarks, strict=True):
            label.set_color(colour)
        words = (
            f"Each group by {question.groups.attribute} against the reference, or the group named, "
            f"with its interval. Shaded: beyond {limit_words(limit.constraint)}."
        )
        if len(shown) < len(ranked):
            words += f" Only the {MAX_ROWS} gravest and largest groups are drawn."
        return _picture(figure, words)


def _drawn(question: Question, at: int) -> Comparison | None:
    """Against the reference, unless the group stands worse against another."""
    worst = question.of_group(at)
    if worst is None or (at == question.reference and not worst.standing):
        return None
    return worst.beside_reference or worst


def parts_figure(whole: Question, inside: Mapping[str, Question], parts: Partition) -> Picture:
    """Each counted group's figure in each part: as lines, if the parts follow one another."""
    counted = np.flatnonzero(whole.first.counted)
    shown = np.sort(counted[np.argsort(-whole.measured.members[counted])][:MAX_LINES])
    measured: list[Any] = [question.measured for question in inside.values()]
    figures = as_wanted(np.array([[x.values.diagonal(), *x.interval()] for x in measured]), whole)
    places = np.arange(len(inside))
    with canvas(WIDTH, 2.9) as figure:
        axes, lines = figure.subplots(), list[Any]()
        for order, (at, look) in enumerate(zip(shown, looks(), strict=False)):
            means, *ends = figures[..., at].T
            if parts.ordered:
                lines += axes.plot(places, means, markersize=3.5, **look)
                axes.fill_between(places, *ends, color=look["color"], alpha=0.1, linewidth=0)
            else:
                beside = places + 0.5 * ((order + 0.5) / len(shown) - 0.5)
                lines += axes.plot(beside, means, linestyle="", markersize=4, **look)
                axes.vlines(beside, *ends, color=look["color"], linewidth=0.8)
        step = len(inside) // 25 + 1
        names = [caption(name, 16) for name in inside][::step]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(names)) > 45 else {}
        axes.set_xticks(places[::step], names, **slant)
        measure = (
            f"mean {whole.outcome.name}"
            if whole.measure == MEAN
            else f"share that gets {whole.outcome.wanted}"
        )
        axes.set(xlabel=caption(parts.groups.attribute), ylabel=fill(caption(measure, 56), 28))
        if whole.measure != MEAN or whole.outcome.unit == "%":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x", visible=False)
        names = [fill(caption(whole.names[at]), 22) for at in shown]
        figure.legend(lines, names, loc="outside right upper")
        words = f"The counted groups by {whole.groups.attribute}, each with its own 95% interval."
        if len(shown) < len(counted):
            words += f" Only the {MAX_LINES} largest groups are drawn."
        return _picture(figure, words)


def cutoffs_figure(cutoffs: pd.DataFrame) -> Picture:
    overall = cutoffs.drop_duplicates("cutoff")
    labelled = overall["accuracy"].notna().any()
    with canvas(WIDTH, 3.8 if labelled else 2.6) as figure:
        panels = figure.subplots(1 + labelled, squeeze=False, sharex=True)[:, 0]
        for (name, own), look in zip(
            cutoffs.groupby("attribute", sort=False), looks(), strict=False
        ):
            label = f"by {caption(str(name), 28)}"
            panels[0].plot(own["cutoff"], own["impact_ratio"], label=label, markersize=2.5, **look)
        panels[0].axhspan(0, FOUR_FIFTHS.value, **BEYOND)
        panels[0].set(ylabel="lowest impact ratio", ylim=(0, 1.03))
        figure.legend(loc="outside upper center", ncols=3)
        if labelled:
            panels[1].plot(overall["cutoff"], overall["accuracy"], color="black")
            panels[1].set(ylabel="accuracy")
            panels[1].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        for axes in panels:
            for present in overall.loc[overall["present"], "cutoff"]:
                axes.axvline(present, color="black", linestyle=":")
        panels[-1].set_xlabel("cut-off")
        return _picture(
            figure,
            "The dotted line is the cut-off that was audited. The shaded side is below the "
            "four-fifths rule's 0.80.",
        )


def calibration_figure(calibration: pd.DataFrame, question: Question) -> Picture:
    attribute = question.groups.attribute
    counted = np.compress(question.first.counted, question.names)
    calibration = calibration[calibration["attribute"] == attribute]
    calibration = calibration[calibration["group"].isin(counted)]
    sizes = calibration.groupby("group", sort=False)["count"].sum()
    shown = sizes.index[sizes.index.isin(sizes.nlargest(MAX_LINES).index)]
    with canvas(WIDTH, 2.8) as figure:
        axes, lines = figure.subplots(), list[Any]()
        if calibration["score_from"].min() >= 0 and calibration["score_to"].max() <= 1:
            axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
        for name, look in zip(shown, looks(), strict=False):
            own = calibration[calibration["group"] == name]
            rate = own["label_rate"]
            reach = [rate - own["label_rate_low"], own["label_rate_high"] - rate]
            lines.append(axes.errorbar(own["mean_score"], rate, reach, elinewidth=0.7, **look))
        axes.set(xlabel="mean score in the band", ylabel="truly positive", ylim=(-0.02, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(lines, [fill(caption(name), 22) for name in shown], loc="outside right upper")
        words = f"Calibration of the counted groups by {attribute}, with 95% intervals."
        if len(shown) < len(sizes):
            words += f" Only the {MAX_LINES} largest groups are drawn."
        return _picture(figure, words)


def drivers_figure(parts: list[tuple[str, float]], question: Question) -> Picture:
    """The last part is the remainder."""
    with canvas(WIDTH, 0.7 + 0.28 * len(parts)) as figure:
        axes = figure.subplots()
        colours = [*[COLOURS[0]] * (len(parts) - 1), GREY]
        scale, unit = (1, "part") if question.measure == MEAN else (100, "points")
        axes.barh(range(len(parts)), [scale * part for _, part in parts], 0.6, color=colours)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel(f"{unit} of the gap")
        _name_rows(axes, [name for name, _ in parts])
        return _picture(figure, "The parts add up to the gap. A negative one narrows it.")


def _name_rows(axes: Axes, names: list[str]) -> None:
    labels = [fill(caption(name, 64), 32, max_lines=2, placeholder="…") for name in names]
    axes.set_yticks(range(len(names)), labels, fontsize=8, linespacing=0.95)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)


def _picture(figure: Figure, words: str) -> Picture:
    return Picture("figure.svg", words, to_svg(figure))

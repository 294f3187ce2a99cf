"""An audit's figures."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fairens.auditing.comparison import Comparison
from fairens.auditing.sentences import limit_words
from fairens.auditing.within import Drift
from fairens.document.blocks import Picture
from fairens.document.canvas import COLOURS, GREY, canvas, caption, looks, to_svg
from fairens.document.wording import VERDICT_WORDS
from fairens.fairness.constraints import FOUR_FIFTHS
from fairens.fairness.judging import VERDICTS, Judgement

WIDTH = 6.4
MAX_ROWS = 25  # what a printed page holds
MAX_LINES = 7
MAX_RATIO = 1.6
LOOKS: dict[str, dict[str, Any]] = {
    "within": {"color": "#007A5A", "marker": "o"},
    "undecided": {"color": GREY, "marker": "s"},
    "exceeds": {"color": "#C2410C", "marker": "D"},
}
BEYOND: dict[str, Any] = {"color": "#FDEBDD", "zorder": 0, "linewidth": 0}


def verdicts_figure(comparison: Comparison, limit: Judgement) -> Picture:
    """Each group's figure with the interval that its verdict rests on."""
    bound, reference = limit.constraint.bound, comparison.reference
    ranked = sorted(comparison.standings, key=lambda s: (-VERDICTS.index(s.verdict), -s.count))
    shown = [each for each in comparison.standings if each in ranked[:MAX_ROWS]]
    scale, even = (100, 0) if bound.measure == "gap" else (1, 1)
    with canvas(WIDTH, 0.7 + 0.3 * len(shown)) as figure:
        axes = figure.subplots()
        remarks, ends = [], [even, scale * bound.value]
        for place, own in enumerate(shown):
            pair = next((case.pair for case in own.rulings if case.judgement is limit), None)
            if own.group == reference and own.verdict != "exceeds":
                axes.plot(even, place, "o", color="black", markerfacecolor="white", zorder=3)
                remarks.append(("reference", "black"))
            elif not pair:
                remarks.append(("undefined", GREY))
            else:
                drawn = [getattr(pair, bound.measure), *getattr(pair, f"{bound.measure}_interval")]
                value, *span = scale * np.minimum(drawn, 2 * MAX_RATIO)
                look = LOOKS[pair.verdict]
                axes.plot(span, [place, place], color=look["color"], linewidth=1.8)
                axes.plot(value, place, **look, markersize=5.5, zorder=3)
                other = "" if pair.other == reference else f"\nagainst {caption(pair.other, 18)}"
                remarks.append((VERDICT_WORDS[pair.verdict] + other, look["color"]))
                ends += span
        if bound.measure == "gap":
            margin = 0.06 * np.ptp(ends) + 0.2
            axes.set_xlim(max(ends) + margin, min(ends) - margin)  # worse lies left, as for ratios
            axes.set_xlabel(f"points behind in {comparison.rate.words}")
        else:
            axes.set_xlim(-0.03, np.clip(max(ends) + 0.05, 1.1, MAX_RATIO))
            axes.set_xlabel(limit.constraint.name)
        axes.axvspan(axes.get_xlim()[0], scale * bound.value, **BEYOND)
        axes.axvline(scale * bound.value, color=LOOKS["exceeds"]["color"], linestyle="--", lw=1)
        _name_rows(axes, [each.group for each in shown])
        side = axes.secondary_yaxis("right")
        side.set_yticks(range(len(shown)), [text for text, _ in remarks], fontsize=8)
        side.tick_params(length=0)
        side.spines["right"].set_visible(False)
        for label, (_, colour) in zip(side.get_yticklabels(), remarks, strict=True):
            label.set_color(colour)
        words = (
            f"Each group against the reference, or the group named, with its interval. Shaded: "
            f"beyond {limit_words(limit.constraint)}."
        )
        if len(shown) < len(ranked):
            words += f" Only the {MAX_ROWS} gravest and largest groups are drawn."
        return _picture(figure, words)


def drift_figure(drift: Drift, column: str) -> Picture:
    gaps = 100 * np.array(list(drift.gaps.values()))
    low, high = 100 * np.array(list(drift.intervals.values())).T
    with canvas(WIDTH, 2.6) as figure:
        axes, places = figure.subplots(), np.arange(len(gaps))
        axes.errorbar(places, gaps, [gaps - low, high - gaps], fmt="o", color=COLOURS[0])
        axes.axhline(0, color="black", linewidth=0.8)
        step = len(gaps) // 25 + 1
        names = [caption(name, 16) for name in drift.gaps][::step]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(names)) > 50 else {}
        axes.set_xticks(places[::step], names, **slant)
        axes.set(xlabel=caption(column), ylabel="points behind", xlim=(-0.5, len(gaps) - 0.5))
        axes.grid(axis="x", visible=False)
        return _picture(
            figure,
            f"How far {drift.group!r} is behind {drift.other!r} in {drift.rate.words}, wherever "
            "both are large enough. Each has its own 95% interval, not adjusted for the others.",
        )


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


def calibration_figure(calibration: pd.DataFrame, comparison: Comparison) -> Picture:
    attribute = comparison.groups.attribute
    counted = [each.group for each in comparison.standings if each.counted]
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


def drivers_figure(parts: list[tuple[str, float]]) -> Picture:
    """The last part is the remainder."""
    with canvas(WIDTH, 0.7 + 0.28 * len(parts)) as figure:
        axes = figure.subplots()
        colours = [*[COLOURS[0]] * (len(parts) - 1), GREY]
        axes.barh(range(len(parts)), [100 * part for _, part in parts], 0.6, color=colours)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel("points of the gap")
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

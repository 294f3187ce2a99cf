"""An audit's figure."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from fairens.auditing.findings import Findings
from fairens.auditing.gaps import rate_with_interval
from fairens.reporting.canvas import COLOURS, GREY, canvas, caption, to_svg
from fairens.reporting.document import Picture

MAX_GROUPS = 40


def rates_figure(findings: Findings) -> Picture:
    gaps = findings.gaps
    shown = np.sort(np.argsort(-gaps.groups.sizes, kind="stable")[:MAX_GROUPS])
    rate, low, high = (each[shown] for each in rate_with_interval(gaps.listed.decisions))
    names = [gaps.groups.names[group] for group in shown]
    colours = [COLOURS[0] if name in gaps.counted_groups.names else GREY for name in names]
    with canvas(7, 1 + 0.35 * len(shown)) as figure:
        axes = figure.subplots()
        places = np.arange(len(shown))
        axes.barh(places, rate, 0.6, color=colours, xerr=[rate - low, high - rate], capsize=3)
        axes.set_yticks(places, [caption(name, 30) for name in names])
        axes.invert_yaxis()
        axes.set_xlabel(caption(f"share that gets {findings.words[1]!r}"))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", visible=False)
        words = "Each group's rate, with its 95% interval."
        if len(shown) < gaps.groups.count:
            words += f" Only the {MAX_GROUPS} largest groups are drawn."
        return Picture("rates.svg", words, to_svg(figure))

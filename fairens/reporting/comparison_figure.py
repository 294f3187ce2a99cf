"""The figure of a comparison: each method's objective beside its gaps."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np

from fairens.fairness.objective import Objective
from fairens.reporting.assessment import Assessment, quoted
from fairens.reporting.canvas import COLOURS, GREY, canvas, caption, to_svg
from fairens.reporting.document import Picture

MAX_PANELS = 3


def comparison_figure(assessments: Sequence[Assessment], chosen: Assessment | None) -> Picture:
    first, places = assessments[0], np.arange(len(assessments))
    objective, judged = Objective(first.goal), first.judgements[:MAX_PANELS]
    colours = [COLOURS[0] if each is chosen else GREY for each in assessments]
    with canvas(5 + 2.4 * len(judged), 1.1 + 0.3 * len(places)) as figure:
        merit, *panels = figure.subplots(1, 1 + len(judged), sharey=True)
        merit.scatter([objective.value(each.shares) for each in assessments], places, c=colours)
        merit.axvline(objective.value(objective.baseline(first.shares)), color=GREY, linestyle=":")
        merit.set_yticks(places, [caption(each.name) for each in assessments])
        merit.set(xlabel=objective.name, ylim=(len(places) - 0.5, -0.5))
        for at, (axes, judgement) in enumerate(zip(panels, judged, strict=True)):
            constraint = judgement.constraint
            measure = constraint.bound.measure
            for place, each, colour in zip(places, assessments, colours, strict=True):
                if pair := quoted(each.judgements[at]):
                    ends = np.clip(getattr(pair, f"{measure}_interval"), -1, 1.5)
                    axes.plot(ends, [place] * 2, color=colour)
                    axes.plot(getattr(pair, measure), place, "o", color=colour)
            axes.axvline(constraint.bound.value, color=COLOURS[1], linestyle="--")
            axes.set_xlabel(
                fill(caption(f"{constraint.name} by {constraint.groups.attribute}", 60), 30)
            )
        words = (
            f"Each method's {objective.name} on test rows, and its surest gap with a 95% interval. "
            "The dashed line is the bound, and the dotted line a rule that reads nothing."
        )
        if chosen:
            words += " The recommended method is blue."
        return Picture("comparison.svg", words, to_svg(figure))

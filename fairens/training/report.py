"""Assessments in words, tables and a figure, for the reports of `compare` and `fit`."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from textwrap import fill

import numpy as np

from fairens.document.blocks import Block, Grid, Heading, Picture
from fairens.document.wording import (
    beside_limit,
    estimate,
    figure,
    fraction,
    group_words,
    interval,
    pair_sentence,
    percent,
    points,
    with_article,
)
from fairens.experiment.report.summary import INFERRED
from fairens.fairness import constraints as c
from fairens.fairness.goal import Objective
from fairens.fairness.judging import POOL, Judgement, Pair
from fairens.spelling import option
from fairens.tables.leaks import MAX_LEAK_ERROR
from fairens.training.assessment import Assessment
lazy from fairens.document.canvas import COLOURS, GREY, canvas, caption, to_svg

TOO_SMALL = "The table is too small"
MIN_STEADY_SPLITS = 5  # with fewer, most rows are never tested on
MAX_PANELS = 3


def performance(assessment: Assessment) -> str:
    """Such as 'is right 84.8% of the time, with a selection-rate gap of 1.9 points…'."""
    objective = Objective(assessment.goal)
    value, outcome = objective.value(assessment.shares), assessment.dataset.outcomes[1]
    merit = {
        "accuracy": f"is right {percent(value)} of the time",
        "cost": f"has a cost of {fraction(value)} for each row",
        "precision": f"selects {percent(assessment.selected)} of the rows, and {percent(value)} "
        f"of those are truly {outcome!r}",
    }[objective.name]
    *others, last = map(_surest, assessment.judgements)
    return f"{merit}, with {', '.join(others)}{' and ' if others else ''}{last}"


def baseline_words(assessment: Assessment) -> str:
    """The rule that reads nothing, and how well it does."""
    objective = assessment.skill_measure
    shares = objective.baseline(assessment.shares)
    value, outcome = objective.value(shares), assessment.dataset.outcomes[shares.sum(0).argmax()]
    return {
        "accuracy": f"always answering {outcome!r} ({percent(value)} right)",
        "cost": f"always answering {outcome!r} (a cost of {fraction(value)})",
        "precision": f"selecting as many by lot (a precision of {percent(value)})",
    }[objective.name]


def verdict_sentences(assessment: Assessment) -> Iterator[str]:
    """What the test rows show about each bound."""
    for judgement in assessment.judgements:
        constraint, pair = judgement.constraint, judgement.quoted
        if pair and pair.verdict != judgement.verdict:
            pair = judgement.worst
        bound = f"the bound on the {constraint.name} by {constraint.groups.attribute}"
        bound += f" ({constraint.bound})"
        if judgement.verdict == "exceeds" and pair:
            words = pair_sentence(judgement, pair, assessment.dataset.outcomes)
            yield f"The test rows show that it exceeds {bound}. {words}{_unreached(judgement)}"
        elif judgement.verdict == "within":
            yield f"The test rows confirm that it is within {bound}."
        elif pair is None or isnan(judgement.observed):
            yield f"{TOO_SMALL} to confirm {bound}: a group's rate is undefined."
        else:
            low, high = getattr(pair, f"{constraint.bound.measure}_interval")
            room = abs(constraint.bound.excess(float(constraint.bound.measure == "ratio")))
            opening = f"The test rows neither confirm nor rule out {bound}"
            if not constraint.groups.certain:
                opening = f"Inferred groups cannot confirm {bound}"
            elif high - low > 2 * room:
                few = 1 < len(assessment.records) < MIN_STEADY_SPLITS
                cause = "The table is too small, or the splits too few," if few else TOO_SMALL
                opening = f"{cause} to confirm {bound}"
            yield (
                f"{opening}: for {group_words(pair.group)} against {group_words(pair.other)}, "
                f"the 95% interval runs from {interval(pair, constraint.bound)}."
            )


def too_good(assessment: Assessment) -> Iterator[str]:
    right = assessment.shares.diagonal() / assessment.shares.sum(axis=1).clip(1e-12)
    if 1 - right.mean() <= 2 * MAX_LEAK_ERROR and not assessment.dataset.score:
        yield (
            "The predictions are all but perfect. Check that no column is filled in after the "
            f"decision, and leave out any that is with {option('drop', 'COL')}."
        )


def assumption(assessment: Assessment) -> Iterator[str]:
    """What the figures rest on, where the groups are inferred."""
    if not assessment.dataset.all_groups.certain:
        yield (
            f"{INFERRED} The intervals also cover the figures from weighting by the probabilities. "
            "The truth lies between the two if the group and the address push the decisions the "
            "same way. The data cannot show that, so no verdict is 'within'."
        )


def wider_gaps(assessment: Assessment) -> Iterator[str]:
    """The counted groups that lie further apart than the quoted ones, and outside the bound."""
    for judgement in assessment.judgements:
        constraint, widest = judgement.constraint, judgement.widest
        over = not (judgement.observed_within or isnan(judgement.observed))
        if over and widest and widest != judgement.quoted:
            yield (
                f"Between {_between(widest)} the {constraint.name} is "
                f"{figure(judgement.observed, constraint.bound)}, but that figure is less sure "
                f"(95% interval {interval(widest, constraint.bound)})."
            )


def order_sentence(order: float) -> Iterator[str]:
    if order < 1:
        yield (
            f"It keeps an order of {beside_limit(order, 1, 2)}: of one approved and one declined "
            "person in the same group, that is how often the approved one is the stronger case."
        )


def own_account(judgement: Judgement) -> str:
    """A fitted model's gap by its training rows. A figure over the bound is never called met."""
    constraint, pair = judgement.constraint, judgement.widest
    if pair is None or isnan(judgement.observed):
        return f"an undefined {constraint.name}"
    over = "over the bound" if judgement.verdict == "exceeds" else "over, within chance"
    standing = "keeps to the bound" if judgement.observed_within else over
    return (
        f"{with_article(constraint.name)} of {figure(judgement.observed, constraint.bound)} by "
        f"{constraint.groups.attribute} ({standing}; 95% interval "
        f"{interval(pair, constraint.bound)})"
    )


def side_effects(before: Assessment, after: Assessment) -> Iterator[str]:
    """The gaps that no bound holds and that grew, and a failed four-fifths rule."""
    goal, dataset = after.goal, after.dataset
    others = {rates[0]: name for name, rates in c.CRITERIA.items() if len(rates) == 1}
    bounded = {judgement.constraint.rate for judgement in after.judgements}
    for groups in dataset.all_groups.compared(goal.separately):
        for rate in (rate for rate in others if rate not in bounded):
            old, new = before.gap(rate, groups), after.gap(rate, groups)
            if new.surest and old.surest and new.surest.gap_interval[0] > old.surest.gap:
                yield (
                    f"Closing this gap widens another: the {rate.gap_words} by {groups.attribute} "
                    f"goes from {points(old.surest.gap)} to {points(new.surest.gap)}. To bound "
                    f"it too, use {option('criterion', [*goal.criterion, others[rate]])}."
                )
        rule = c.Constraint(c.SELECTION_RATE, groups, c.FOUR_FIFTHS, dataset.favourable)
        [judged] = after.judge([rule])
        if goal.min_ratio is None and (pair := judged.quoted) and pair.ratio < rule.bound.value:
            doubt = "" if pair.verdict == "exceeds" else ", though within chance of it"
            yield (
                f"With {after.name} there is {_surest(judged)}, which is below the four-fifths "
                f"rule{doubt}. To bound that, use {option('min_ratio', rule.bound.value)}."
            )


def methods_table(
    assessments: Sequence[Assessment], notes: Mapping[Assessment, str] | None = None
) -> Grid:
    """A line for each method: its objective, each bounded figure, and the verdict."""
    objective = Objective(assessments[0].goal)
    merits = list(dict.fromkeys([objective.name, "accuracy"]))
    separately = assessments[0].goal.separately
    bounded = [
        f"{constraint.name}{f' by {constraint.groups.attribute}' if separately else ''}"
        + (", points" if constraint.bound.measure == "gap" else "")
        for constraint in (judgement.constraint for judgement in assessments[0].judgements)
    ]
    lines = [
        [
            assessment.name,
            (fraction if objective.name == "cost" else percent)(objective.value(assessment.shares)),
            *([] if objective.name == "accuracy" else [percent(assessment.accuracy)]),
            percent(assessment.selected),
            *(estimate(judged.quoted, judged.constraint.bound) for judged in assessment.judgements),
            assessment.verdict,
            *([notes[assessment]] if notes else []),
        ]
        for assessment in assessments
    ]
    header = ["method", *merits, "selected", *bounded, "verdict", *(["notes"] if notes else [])]
    return Grid(header, lines, range(1, 2 + len(merits) + len(bounded)), notes=bool(notes))


def groups_tables(before: Assessment, after: Assessment) -> Iterator[Block]:
    """Each group's bounded rates and its selection rate, before and after."""
    dataset = after.dataset
    rates = dict.fromkeys(
        [*(judgement.constraint.rate for judgement in after.judgements), c.SELECTION_RATE]
    )
    for groups in dataset.all_groups.compared(after.goal.separately):
        for rate in rates:
            old, new = before.gap(rate, groups), after.gap(rate, groups)
            lines = []
            for at, name in enumerate(new.estimates.names):
                was, now = old.estimates.values[at, at], new.estimates.values[at, at]
                aside = "" if new.counted[at] or name == POOL else f" ({_why_aside(new, name)})"
                sizes = f"{new.estimates.members[at]:,.0f}"
                effect = _effect(now - was, dataset.favourable)
                lines.append([name + aside, sizes, percent(was), percent(now), effect])
            header = [
                groups.attribute,
                "rows in all",
                f"before: {before.name}",
                f"after: {after.name}",
            ]
            yield Heading(
                f"Who gains and who loses, if people want {dataset.outcomes[dataset.favourable]!r}"
                f": the {rate.words} for {dataset.outcomes[1]!r}, by {groups.attribute}"
            )
            yield Grid([*header, "effect"], lines, range(1, 4))


def _surest(judgement: Judgement) -> str:
    constraint, pair = judgement.constraint, judgement.quoted
    name, bound = constraint.name, constraint.bound
    if pair is None or isnan(value := getattr(pair, bound.measure)):
        return f"an undefined {name} by {constraint.groups.attribute}"
    return f"{with_article(name)} of {figure(value, bound)} between {_between(pair)}"


def _between(pair: Pair) -> str:
    return f"{group_words(pair.group)} and {group_words(pair.other)}"


def _unreached(judgement: Judgement) -> str:
    """Why no correction reached the worst pair, where one of its groups enters none."""
    pair, names = judgement.surest, judgement.estimates.names
    for name in (pair.group, pair.other) if pair else ():
        if name in judgement.constraint.groups.unknown:
            return f" No correction is made for {name!r}, which stands for no answer."
        if not judgement.counted[names.index(name)]:
            return f" No correction is made for groups smaller than {option('min_group')}."
    return ""


def _why_aside(judgement: Judgement, name: str) -> str:
    return "unknown" if name in judgement.constraint.groups.unknown else "small"


def _effect(change: float, favourable: bool) -> str:
    if isnan(change):
        return ""
    if abs(change) < 0.0005:
        return "no change"
    return f"{'gains' if (change > 0) == favourable else 'loses'} {points(abs(change))}"


def comparison_figure(assessments: Sequence[Assessment], chosen: Assessment | None) -> Picture:
    first, positions = assessments[0], np.arange(len(assessments))
    objective, judged = Objective(first.goal), first.judgements[:MAX_PANELS]
    colours = [COLOURS[0] if assessment is chosen else GREY for assessment in assessments]
    with canvas(5 + 2.4 * len(judged), 1.1 + 0.3 * len(positions)) as figure:
        merit, *panels = figure.subplots(1, 1 + len(judged), sharey=True)
        merit.scatter(
            [objective.value(assessment.shares) for assessment in assessments], positions, c=colours
        )
        merit.axvline(objective.value(objective.baseline(first.shares)), color=GREY, linestyle=":")
        merit.set_yticks(positions, [caption(assessment.name) for assessment in assessments])
        merit.set(xlabel=objective.name, ylim=(len(positions) - 0.5, -0.5))
        for at, (axes, judgement) in enumerate(zip(panels, judged, strict=True)):
            constraint = judgement.constraint
            measure = constraint.bound.measure
            for place, assessment, colour in zip(positions, assessments, colours, strict=True):
                if pair := assessment.judgements[at].quoted:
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

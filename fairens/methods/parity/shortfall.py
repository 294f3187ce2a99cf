"""Saying why a goal was not reached, and what would reach it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairens.fairness.goal import Goal
from fairens.fairness.judging import Judgement
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.policy import DISORDER, Solution, correct
from fairens.spelling import option

PLACES_TOLERANCE = 0.1  # of the share that was asked for


def explain(data: HeldOut | None, solution: Solution) -> str:
    """Sentences for the user; none where the goal was reached.

    With `data`, they also say what a cut-off for each group would do on it.
    """
    goal = solution.evidence.goal
    sentences = [] if solution.met else _unmet(data, goal, solution)
    if goal.selection_rate is not None:
        selected = solution.evidence.data.targets.shares @ solution.evidence.decisions
        if abs(selected / goal.selection_rate - 1) > PLACES_TOLERANCE:
            sentences.append(
                f"{option('selection_rate', goal.selection_rate)} was not met: too many rows "
                f"score alike, and the nearest share is {selected:.3f}."
            )
    return " ".join(sentences)


def _unmet(data: HeldOut | None, goal: Goal, solution: Solution) -> list[str]:
    evidence = solution.evidence
    over = [judgement for judgement in evidence.judgements if not judgement.observed_within]
    failed = (evidence.failures or over or evidence.judgements)[0]
    place = evidence.judgements.index(failed)
    if goal.confidence is not None and not _could_confirm(failed, evidence.level):
        return [
            f"The table is too small for {option('confidence', goal.confidence)}: even equal "
            f"rates would not show that {_asked(failed)} holds. The {_figure(failed)}."
        ]

    sentences = [f"{_asked(failed)} was not met: the {_figure(failed)}."]
    known = data is not None and data.knows_groups(goal)
    if solution.stopped_by:
        min_order = option("min_order", goal.min_order)
        lift = f" ({min_order})" if solution.stopped_by == DISORDER else ""
        sentences.append(f"Going further would {solution.stopped_by}{lift}.")
    elif known:
        sentences.append("No cut-offs come nearer at a fair price, short of drawing lots.")
    else:
        sentences.append(
            "The features say too little about the group, or too many rows score alike, to go "
            "further without following noise."
        )
    if known or data is None or not data.targets.groups.certain:
        return sentences
    ideal = correct(data.with_groups_known, goal).evidence
    reached, excess = ideal.judgements[place], failed.constraint.bound.excess
    if excess(reached.observed) > excess(failed.observed) - 0.001:
        return [*sentences, "A cut-off for each group would do no better."]
    return [
        *sentences,
        f"With the group among the features ({option('keep_group')}), a cut-off for each group "
        f"would reach {_observed(reached)}, at an accuracy of {ideal.accuracy:.3f}.",
    ]


def _asked(judgement: Judgement) -> str:
    bound = judgement.constraint.bound
    return option("max_gap" if bound.measure == "gap" else "min_ratio", bound.value)


def _figure(judgement: Judgement) -> str:
    constraint = judgement.constraint
    return f"{constraint.name} by {constraint.groups.attribute} is {_observed(judgement)}"


def _observed(judgement: Judgement) -> str:
    undefined = np.isnan(judgement.observed)
    return "0/0" if undefined else f"{judgement.observed:.3f}"


def _could_confirm(judgement: Judgement, level: float) -> bool:
    rates: Any = judgement.estimates
    equal = replace(rates, hits=rates.totals * np.sum(rates.hits) / np.sum(rates.totals))
    return replace(judgement, estimates=equal, level=level).verdict == "within"

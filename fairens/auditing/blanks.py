"""Whether blank cells could hide a gap. Their rows are in no group, so no bound sees them."""

from collections.abc import Iterator

import numpy as np

from fairens.auditing.comparison import Case, case_of, strongest
from fairens.auditing.decisions import Decisions
from fairens.auditing.gaps import Gaps
from fairens.fairness.constraints import FOUR_FIFTHS, SELECTION_RATE, Constraint
from fairens.fairness.groups import Groups
from fairens.fairness.judging import judge


def blank_behind(gaps: Gaps, favourable: bool) -> Iterator[Case]:
    """For each attribute whose blank rows do worse than the rest by more than chance, that pair."""
    constraints = [
        Constraint(rate, sides, FOUR_FIFTHS, favourable, stated=False)
        for each in gaps.groups.compared(separately=True)
        if not each.counted.all()
        for sides in [Groups(each.counted.astype(np.intp), ("blank", "rest"), each.attribute)]
        for rate in gaps.rates
    ]
    for judgement in judge(constraints, gaps.sample) if constraints else ():
        if (pair := judgement.of_group("blank")) and pair.disadvantaged:
            yield Case(judgement, pair)


def left_out_unevenly(decisions: Decisions) -> Case | None:
    """The clearest pair of groups of which the first lost more of its rows than chance explains."""
    if not decisions.left_out.decisions.any():
        return None
    constraints = [
        Constraint(SELECTION_RATE, each, FOUR_FIFTHS, favourable=False, stated=False)
        for each in decisions.everyone.compared(separately=True)
    ]
    found = strongest(case_of(j, j.strongest) for j in judge(constraints, decisions.left_out))
    return found if found and found.pair.disadvantaged else None

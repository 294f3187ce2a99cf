"""Which method `compare` recommends, and why not each of the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairens.experiment.setting import Setting
from fairens.fairness.statistics import LEVEL
from fairens.reporting.assessment import Assessment


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method that could be recommended.

    Attributes
    ----------
    assessment : Assessment
    label : str
        Shared by the rows that differ only in their bound.
    setting : Setting
        How to fit it again.
    fitted_to_bound : bool
        Whether it was given the goal's bounds, or tighter ones.
    failed_splits : int
    """

    assessment: Assessment
    label: str
    setting: Setting
    fitted_to_bound: bool
    failed_splits: int = 0

    @property
    def unmet_splits(self) -> int:
        return sum(record["bound_met"] is False for record in self.assessment.records)


def objections(candidates: Sequence[Candidate]) -> dict[Candidate, str]:
    """What rules each candidate out, or "" where it qualifies."""
    found = {each: _objection(each) for each in candidates}
    # The best of several methods beats the baseline by luck more often than one method does.
    contenders = len({each.label for each in candidates if not found[each]})
    for each in candidates:
        if not found[each] and each.assessment.p_no_gain * contenders >= LEVEL:
            by_lot = each.assessment.yardstick.name == "precision"
            found[each] = f"not clearly better than {'drawing lots' if by_lot else 'the constant'}"
    return found


def recommend(candidates: Sequence[Candidate]) -> Candidate | None:
    """The candidate that qualifies with the best objective; the first on a tie.

    Accuracy would reward giving up a prudent cut-off, so there the loosest bound wins.
    """
    qualified = (each for each, objection in objections(candidates).items() if not objection)
    return max(qualified, key=_merit, default=None)


def _merit(candidate: Candidate) -> float:
    if candidate.assessment.follows_cutoff:
        return candidate.setting.params.get("max_gap", 1.0)
    return candidate.assessment.gain


def _objection(candidate: Candidate) -> str:
    assessment = candidate.assessment
    splits = len(assessment.records)
    if candidate.failed_splits:
        return f"failed in {candidate.failed_splits} of {splits + candidate.failed_splits} splits"
    if candidate.setting.params.get("selection_rate") != assessment.goal.selection_rate:
        return "does not keep to the fixed number of places"
    if assessment.constant_splits:
        return f"constant in {assessment.constant_splits} of {splits} splits"
    if assessment.verdict == "exceeds":
        return "exceeds the bound"
    if not candidate.fitted_to_bound:
        return "" if assessment.verdict == "within" else "not shown to be within the bound"
    if 2 * candidate.unmet_splits > splits:
        return f"bound not met in {candidate.unmet_splits} of {splits} splits"
    return ""

"""Whether a judged bound counts as kept. The burden of proof differs with who is asking."""

from fairens.fairness.judging import Judgement


def confirmed(judgement: Judgement) -> bool:
    """Every pair's interval is inside the bound: for a model that was not fitted to it."""
    return judgement.verdict == "within"


def unrefuted(judgement: Judgement) -> bool:
    """No pair exceeds the bound by more than chance: for a model that was, on its test rows."""
    return judgement.verdict != "exceeds"


def met_as_observed(judgement: Judgement) -> bool:
    """The observed figure keeps the bound too: for decisions that were really made."""
    return judgement.observed_within and unrefuted(judgement)


def met_where_defined(judgement: Judgement) -> bool:
    """The same among the pairs that can be compared: for a gap that is pooled over parts."""
    over = judgement.widest is not None and judgement.breaks(judgement.widest)
    return not over and unrefuted(judgement)

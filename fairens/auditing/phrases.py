"""An audit's figures and comparisons in words, for its finding, its tables and its charts."""

from collections.abc import Iterable
from math import floor, isfinite, log10

import numpy as np

from fairens.auditing.comparisons import Comparison, Question, Standing
from fairens.auditing.outcomes import AuditedOutcome
from fairens.document.wording import UNDEFINED, beside_limit, group_words, percent, points
from fairens.errors import listing
from fairens.fairness.constraints import FOUR_FIFTHS, MEAN, Constraint
from fairens.fairness.judging import Pair

MAX_NAMED = 4
STANDINGS = {
    Standing.OVER: "over the limit",
    Standing.BEHIND: "behind, may be over",
    Standing.BEHIND_WITHIN: "behind, within limit",
    Standing.OVER_BY_CHANCE: "over, within chance",
    Standing.NOT_SHOWN: "not shown behind",
}


def standing_words(comparison: Comparison) -> str:
    unlimited = comparison.behind and not comparison.question.limited
    return "behind" if unlimited else STANDINGS[comparison.standing]


def limit_words(constraint: Constraint) -> str:
    """Such as 'the limit of 2 points'."""
    bound = constraint.bound
    return "the four-fifths rule's 0.80" if bound == FOUR_FIFTHS else f"the limit of {bound.amount}"


def beyond_words(constraint: Constraint) -> str:
    """Such as 'over the limit of 2 points'."""
    return f"{'over' if constraint.bound.measure == 'gap' else 'below'} {limit_words(constraint)}"


def breach_words(constraint: Constraint, pair: Pair) -> str:
    """The same, with a caveat where chance could have put this pair there."""
    chance = "" if pair.verdict == "exceeds" else ", but within chance of it"
    return beyond_words(constraint) + chance


def amount(value: float, outcome: AuditedOutcome) -> str:
    """An amount or a score, to the decimals that suit the column."""
    if not isfinite(value):
        return UNDEFINED
    if outcome.unit == "%":
        return f"{value:z.2%}"
    digits = floor(log10(outcome.magnitude or 1))
    decimals = 0 if digits >= 3 else max(2, 2 - digits)
    # A figure that is not zero never prints as zero.
    return f"{value:,.{decimals}f}" if round(value, decimals) else beside_limit(value, 0, decimals)


def outcome_words(value: float, outcome: AuditedOutcome) -> str:
    return amount(value, outcome) if outcome.is_amount else percent(value)


def measure_words(question: Question) -> str:
    measure = question.measure
    return f"mean {question.outcome.name!r}" if measure == MEAN else measure.words


def mean_words(value: float, question: Question) -> str:
    return amount(value, question.outcome) if question.measure == MEAN else percent(value)


def gap_words(gap: float, question: Question) -> str:
    if question.measure != MEAN:
        return points(gap)
    return amount(gap, question.outcome).replace("%", " points")


def as_wanted(values: np.ndarray | float, question: Question) -> np.ndarray:
    """Rates of the outcome that people want. A mean stays as it is."""
    turned = question.measure != MEAN and not question.outcome.favourable
    return 1 - np.asarray(values) if turned else np.asarray(values)


def pair_words(pair: Pair) -> str:
    return f"{group_words(pair.group)} against {group_words(pair.other)}"


def joined(items: Iterable[str]) -> str:
    """'a, b and c', with a long list cut short."""
    words = list(dict.fromkeys(items))
    if len(words) > MAX_NAMED + 1:
        return listing(words, MAX_NAMED, quoted=False)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]

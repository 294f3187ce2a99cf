"""Numbers and the judge's verdicts in words, for every report."""

from math import isfinite, isnan

from fairens.fairness.constraints import Bound, Constraint
lazy from fairens.fairness.judging import POOL, Judgement, Pair
lazy from fairens.fairness.statistics import LEVEL

MAX_DECIMALS = 10
UNDEFINED = "undefined"


def printable(text: str) -> str:
    """With spaces for a user's control characters, which could redraw a terminal or break XML."""
    return "".join(character if character.isprintable() else " " for character in text)


def fraction(value: float, *, signed: bool = False) -> str:
    return UNDEFINED if isnan(value) else f"{value:{'+' if signed else ''}z.3f}"


def percent(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:z.1%}"


def beside_limit(value: float, limit: float, decimals: int) -> str:
    """A number with enough decimals to show which side of the limit it is on."""
    if not isfinite(value):
        return UNDEFINED if isnan(value) else "∞"
    side = _side(round(value, MAX_DECIMALS), limit)
    choices = range(decimals, MAX_DECIMALS + 1)
    return next(f"{value:z.{n}f}" for n in choices if _side(round(value, n), limit) == side)


def points(gap: float) -> str:
    """A gap that is not zero never prints as zero."""
    return UNDEFINED if isnan(gap) else f"{beside_limit(100 * gap, 0, 1)} points"


def figure(value: float, bound: Bound, *, unit: bool = True) -> str:
    """A gap in points, or a ratio, whichever the bound is on."""
    if bound.measure == "ratio":
        return beside_limit(value, bound.value, 2)
    number = beside_limit(100 * value, 100 * bound.value, 1)
    return f"{number} points" if unit and isfinite(value) else number


def interval(pair: Pair, bound: Bound) -> str:
    """The interval that the verdict rests on, such as '3.1 to 9.4 points'."""
    low, high = getattr(pair, f"{bound.measure}_interval")
    return f"{figure(low, bound, unit=False)} to {figure(high, bound)}"


def estimate(pair: Pair | None, bound: Bound) -> str:
    """A pair's gap or ratio with its interval, for a table's cell."""
    if pair is None or isnan(value := getattr(pair, bound.measure)):
        return UNDEFINED
    low, high = (
        figure(end, bound, unit=False) for end in getattr(pair, f"{bound.measure}_interval")
    )
    return f"{figure(value, bound, unit=False)} ({low} to {high})"


def p_words(p_value: float) -> str:
    if isnan(p_value):
        return "no test"
    if p_value < 0.001:
        return "p < 0.001"
    # 0.050 is not under the level, so a p-value just under it needs more digits.
    return f"p = {beside_limit(p_value, LEVEL, 3) if p_value < LEVEL else fraction(p_value)}"


def group_words(name: str) -> str:
    return f"the {POOL}" if name == POOL else repr(name)


def bound_words(constraint: Constraint) -> str:
    """Such as 'a selection-rate gap of at most 2 points by sex'."""
    return with_article(str(constraint))


def with_article(words: str) -> str:
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"


def pair_sentence(judgement: Judgement, pair: Pair, outcomes: tuple[str, str]) -> str:
    """Both groups' rates, and the gap or ratio between them with its interval.

    `outcomes` are the table's own words for negative and positive.
    """
    constraint, names = judgement.constraint, judgement.estimates.names
    bound, label = constraint.bound, constraint.rate.label
    # A ratio is of the wanted outcome's rates, and the reader should be able to check it.
    positive = constraint.favourable or bound.measure == "gap"
    rates = judgement.estimates.values.diagonal()
    rates = rates if positive else 1 - rates
    own, other = (percent(rates[names.index(name)]) for name in (pair.group, pair.other))
    among = "" if label is None else f" whose true label is {outcomes[label]!r}"
    return (
        f"Of the rows{among} in {group_words(pair.group)}, {own} get {outcomes[positive]!r}, "
        f"against {other} in {group_words(pair.other)}: a {bound.measure} of "
        f"{figure(getattr(pair, bound.measure), bound)} (95% interval {interval(pair, bound)})."
    )


def _side(value: float, limit: float) -> int:
    limit = round(limit, MAX_DECIMALS)
    return int(value > limit) - int(value < limit)

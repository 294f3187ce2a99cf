"""One question's answer as a line: a group, whom it is compared with, both figures, the verdict."""

from collections.abc import Iterator
from itertools import compress
from math import isnan

import numpy as np

from fairens.auditing.comparisons import POOLED, Comparison, Question
from fairens.auditing.phrases import (
    as_wanted,
    beyond_words,
    breach_words,
    gap_words,
    joined,
    limit_words,
    mean_words,
    pair_words,
)
from fairens.document.wording import beside_limit, figure, group_words, interval, p_words, percent
from fairens.errors import counted, listing
from fairens.fairness.constraints import CALIBRATION, MEAN, SELECTION_RATE
from fairens.fairness.judging import EXCEEDS, POOL, Judgement, Pair


def answer(question: Question, labels: tuple[str, str], plain: Question | None = None) -> str:
    """`labels` are the phrases for a negative and a positive label. `plain` has no controls."""
    comparison = question.gravest
    if comparison is None:
        return f"the groups cannot be compared: {why_undefined(question)}."
    if question.constant:
        return f"nothing can be judged: {why_undefined(question)}."
    if not comparison.behind:  # the pair that the table shows is then as telling as any
        comparison = comparison.beside_reference or comparison
    pair = comparison.pair
    if comparison.behind:
        chance = p_words(pair.p_value) if pair.disadvantaged else "by the interval"
        head = f"{_is(pair.group)} disadvantaged ({chance})."
    else:
        head = f"no group is shown to be behind ({p_words(pair.p_value)})."
    sentences = [head, figures(comparison, labels, named=comparison.behind), *limits(comparison)]
    if plain:
        raw = Comparison(plain, comparison.own, comparison.other)
        first, second = (_shown(value, plain) for value in raw.values)
        sentences.append(f"Without controls it is {first} against {second}.")
    if question.alike is not None and question.measure != CALIBRATION:
        alike = question.alike[comparison.own, comparison.other]
        everyone = question.counts.totals[0, comparison.own]
        some = "All" if alike == everyone else f"{alike:,.0f} of the"
        sentences.append(f"{some} {everyone:,.0f} have a like in {pair.other!r}.")
    others = (question.of_group(at) for at in range(len(question.names)) if at != comparison.own)
    if behind := [group_words(other.pair.group) for other in others if other and other.behind]:
        sentences.append(f"Also disadvantaged: {joined(behind)}.")
    if isnan(question.first.observed) and question.limited:
        sentences.append(f"The overall figure is undefined: {why_undefined(question)}.")
    return " ".join(sentences)


def small_group_ahead(comparison: Comparison, labels: tuple[str, str]) -> str:
    """From the side of the small group, which is the comparison's `other`."""
    question, pair = comparison.question, comparison.pair
    turned = Comparison(question, comparison.other, comparison.own)
    size = counted(round(question.first.estimates.members[comparison.other]), "row")
    verb = "are" if pair.other == POOL else "is"
    words = (
        f"{group_words(pair.other)}, with {size}, {verb} ahead ({p_words(pair.p_value)}). "
        f"{figures(turned, labels, named=True)}"
    )
    broken = [
        j.constraint
        for j in question.judgements
        if j.verdicts[comparison.own, comparison.other] == EXCEEDS
    ]
    if broken and question.limited:
        words += f" That puts the {broken[0].name} {beyond_words(broken[0])}."
    return words


def figures(comparison: Comparison, labels: tuple[str, str], *, named: bool = False) -> str:
    """Both groups' figures, as a sentence. The first group may have been `named` just before."""
    question, outcome = comparison.question, comparison.question.outcome
    own, other = group_words(comparison.pair.group), group_words(comparison.pair.other)
    own = "them" if named and question.measure.label is None else own
    first, second = (_shown(value, question) for value in comparison.values)
    if question.measure == MEAN:
        subject = "Their mean" if named else f"The mean of {own}"
        difference = comparison.values[0] - comparison.values[1]
        return (
            f"{subject} is {first}, against {second} for {other}: "
            f"{gap_words(abs(difference), question)} {'higher' if difference > 0 else 'lower'}."
        )
    if question.measure == CALIBRATION:
        return (
            f"At the same score, {first} of {own} are truly {labels[1]}, against {second} of "
            f"{other}."
        )
    if (label := question.measure.label) is not None:
        return (
            f"Of those who are truly {labels[label]}, {first} of {own} get {outcome.phrases[1]}, "
            f"against {second} of {other}."
        )
    counts = ["", ""]
    if question.sample.weights is None and question.groups.certain and not question.controls:
        wanted = question.counts.of_outcome(outcome.favourable)
        places = comparison.own, comparison.other
        counts = [f" ({wanted.hits[0, at]:,.0f} of {wanted.totals[0, at]:,.0f})" for at in places]
    return (
        f"{first} of {own} get {outcome.wanted}{counts[0]}, against {second} of {other}{counts[1]}."
    )


def limits(comparison: Comparison) -> Iterator[str]:
    """How the pair stands to each limit; and the widest pair, if it alone is beyond one."""
    question, at = comparison.question, (comparison.own, comparison.other)
    if not question.limited:
        if question.outcome.is_amount and not isnan(comparison.pair.ratio):
            figures = comparison.pair.ratio, *comparison.pair.ratio_interval
            ratio, low, high = (beside_limit(value, 1, 3) for value in figures)
            yield f"The ratio is {ratio} ({low} to {high})."
        return
    for judgement in question.judgements:
        pair, widest = judgement.pair(*at), judgement.widest
        if not isnan(getattr(pair, judgement.constraint.bound.measure)):
            yield f"The {_name(judgement)} {_against_limit(judgement, pair)}."
        if widest and judgement.breaks(widest) and not judgement.breaks(pair):
            yield f"For {pair_words(widest)} it {_against_limit(judgement, widest)}."


def failure(question: Question) -> str:
    """Why a bound is not kept."""
    judgement = max(question.failures, key=lambda failed: failed.verdict == "exceeds")
    constraint = judgement.constraint
    kind = "pooled " if question.part == POOLED else "like-for-like " * bool(question.controls)
    name = kind + constraint.name
    pair = judgement.worst if judgement.verdict == "exceeds" else judgement.widest
    if pair is None or question.constant or not judgement.breaks(pair):
        return f"the {name} by {question.groups.attribute} is undefined: {why_undefined(question)}"
    return f"the {name} for {pair_words(pair)} is {breach_words(constraint, pair)}"


def why_undefined(question: Question) -> str:
    judgement, outcome, label = question.first, question.outcome, question.measure.label
    if question.constant:
        given = outcome.phrases[int(question.sample.outcomes[0])]
        return f"the decisions are constant, as everyone gets {given}"
    if judgement.counted.sum() < 2:
        return "there are fewer than two groups"
    empty = judgement.counted & (question.counts.totals[0] == 0)
    if empty.any():
        names = listing(compress(question.names, empty))
        return f"there is no {'positive' if label else 'negative'} row in {names}"
    if question.measure == CALIBRATION:
        return "too few people with a label share their scores"
    if np.isnan(judgement.contrasts["gap"][0][judgement.judged]).any():
        return (
            "the controls all but state the group"
            if question.controls
            else "the probabilities hardly vary"
        )
    if not judgement.judged.any():
        return "the reference has no rows"
    return (
        "a mean is not above 0"
        if question.measure == MEAN
        else f"nobody in the counted groups gets {outcome.wanted}"
    )


def _is(group: str) -> str:
    return f"{group_words(group)} {'are' if group == POOL else 'is'}"


def _shown(value: float, question: Question) -> str:
    """Error rates are of the positive outcome, as is usual. Selection is of the wanted one."""
    if question.measure == SELECTION_RATE:
        return percent(float(as_wanted(value, question)))
    return mean_words(value, question)


def _name(judgement: Judgement) -> str:
    constraint = judgement.constraint
    if constraint.rate == CALIBRATION:
        return "ratio of the unwanted label's rates"
    return "gap" if constraint.bound.measure == "gap" else constraint.name


def _against_limit(judgement: Judgement, pair: Pair) -> str:
    constraint, bound = judgement.constraint, judgement.constraint.bound
    value = f"is {figure(getattr(pair, bound.measure), bound)}"
    if judgement.breaks(pair):
        return f"{value}, {breach_words(constraint, pair)} (interval {interval(pair, bound)})"
    ends = getattr(pair, f"{bound.measure}_interval")
    assumed = not constraint.groups.certain and max(map(bound.excess, ends)) <= 0
    doubt = " if the assumption below holds" if assumed else ", but not surely"
    sure = "" if pair.verdict == "within" else f"{doubt} (interval {interval(pair, bound)})"
    return f"{value}, which keeps to {limit_words(constraint)}{sure}"

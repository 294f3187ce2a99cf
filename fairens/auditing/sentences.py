"""Sentences about one model's gaps, from which its finding and its tables are made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from math import isnan

import numpy as np

from fairens.auditing.comparison import Case, Comparison, case_of, gravest
from fairens.auditing.decisions import AuditedModel, Decisions
from fairens.auditing.gaps import Gaps
from fairens.document.wording import figure, group_words, interval, percent
from fairens.errors import listing
from fairens.fairness.constraints import FOUR_FIFTHS, Constraint, Rate
from fairens.fairness.judging import ROUNDING, Judgement, overall_verdict
from fairens.spelling import option

MAX_NAMED = 4


def limit_words(constraint: Constraint) -> str:
    """Such as 'the limit of 2 points'."""
    bound = constraint.bound
    if bound == FOUR_FIFTHS:
        return "the four-fifths rule's 0.80"
    return f"the limit of {bound.amount}"


def wrong_side(constraint: Constraint) -> str:
    return "over" if constraint.bound.measure == "gap" else "below"


def joined(items: Iterable[str]) -> str:
    """'a, b and c', with a long list cut short."""
    words = list(dict.fromkeys(items))
    if len(words) > MAX_NAMED + 1:
        return listing(words, MAX_NAMED, quoted=False)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]


def widest_case(judgements: Sequence[Judgement]) -> Case | None:
    """The pair behind the worst observed figure, among several judgements of one bound."""
    defined = [each for each in judgements if not isnan(each.observed)]
    worst = max(defined, key=lambda j: j.constraint.bound.excess(j.observed), default=None)
    return case_of(worst, worst.widest) if worst else None


@dataclass(eq=False)
class Wording:
    """Remembers which pairs it has described, so that no pair's rates are given twice."""

    model: AuditedModel
    gaps: Gaps
    decisions: Decisions
    _described: set[tuple[Comparison, str, str]] = field(default_factory=set)

    @property
    def wanted(self) -> str:
        return self.model.outcomes[self.decisions.favourable]

    def comparison(self, judgement: Judgement) -> Comparison:
        return self.gaps.by_grouping[judgement.constraint.groups, judgement.constraint.rate]

    def among(self, rate: Rate) -> str:
        if rate.label is None:
            return ""
        return f"among those whose true label is {self.decisions.label_words[rate.label]}, "

    def group(self, name: str, judgement: Judgement) -> str:
        """A group's name, with its attribute where there are several."""
        groups = judgement.constraint.groups
        one_of_several = groups in self.gaps.groups.attributes
        return group_words(name) + (f" ({groups.attribute})" if one_of_several else "")

    def pair(self, case: Case) -> str:
        return (
            f"{group_words(case.pair.group)} against {self.group(case.pair.other, case.judgement)}"
        )

    def rates(self, case: Case) -> str:
        """Both groups' rates as a sentence, or nothing if they have been given."""
        comparison, pair = self.comparison(case.judgement), case.pair
        if (comparison, pair.group, pair.other) in self._described:
            return ""
        self._described.add((comparison, pair.group, pair.other))
        own, other = comparison.standing(pair.group), comparison.standing(pair.other)
        counts = [
            f" ({each.wanted:,} of {each.count:,})" if self.gaps.sample.weights is None else ""
            for each in (own, other)
        ]
        return opening(
            f"{self.among(comparison.rate)}{percent(own.rate)} of {group_words(own.group)} get "
            f"{self.wanted}{counts[0]}, against {percent(other.rate)} of "
            f"{group_words(other.group)}{counts[1]}. "
        )

    def why_undefined(self, judgement: Judgement) -> str:
        rate, rates = judgement.constraint.rate, judgement.rates
        if rate.label is not None and self.gaps.sample.labels is None:
            return f"unavailable without {option('label')}"
        if judgement.counted.sum() < 2:
            return "undefined: fewer than two groups"
        lacking = list(compress(rates.names, judgement.counted & np.isnan(rates.rates)))
        if not lacking:
            return f"undefined: nobody in the counted groups gets {self.wanted}"
        return f"undefined: no {'positive' if rate.label else 'negative'} row in {listing(lacking)}"

    def against_limit(self, judgements: Sequence[Judgement]) -> str:
        """One bound in one or more groupings: what was observed, and what chance leaves open."""
        constraint = judgements[0].constraint
        undefined = [
            f"The {constraint.name} by {each.constraint.groups.attribute} is "
            f"{self.why_undefined(each)}."
            for each in judgements
            if isnan(each.observed)
        ]
        widest = widest_case(judgements)
        worst = gravest(case_of(each, each.worst) for each in judgements)
        words = [*undefined, *([self._observed(widest, judgements)] if widest else [])]
        verdict, over = overall_verdict(judgements), widest and not widest.judgement.observed_within
        if widest and widest.pair.verdict == "exceeds":
            words.append(
                f"So is its whole interval, {interval(widest.pair, constraint.bound)}: "
                "chance does not explain it."
            )
        elif worst and verdict == "exceeds":
            words.append(
                f"{'The' if over else 'But the'} figure for {self.pair(worst)} is "
                f"{wrong_side(constraint)} the limit by more than chance: it is "
                f"{self._estimate(worst)}. {self.rates(worst)}"
            )
        elif widest and over:
            words.append(
                f"Its interval, {interval(widest.pair, constraint.bound)}, includes the limit, so "
                "chance could have put it on that side."
            )
        elif widest and worst and worst.pair.verdict == "undecided":
            words.append(
                f"There are too few rows to confirm this: the interval for {self.pair(worst)}, "
                f"{interval(worst.pair, constraint.bound)}, includes the limit."
            )
        elif verdict == "within":
            words.append("The interval of every pair of groups confirms this.")
        if not over and verdict != "exceeds" and (uncounted := self.uncounted_beyond(judgements)):
            words.append(
                f"Small or unknown groups that are {wrong_side(constraint)} the limit, but within "
                f"chance: {joined(uncounted)}."
            )
        return " ".join(opening(each.strip()) for each in words)

    def uncounted_beyond(self, judgements: Iterable[Judgement]) -> list[str]:
        """The small or unknown groups whose own figure breaks the bound, short of exceeding it."""
        found = []
        for judgement in judgements:
            standings, bound = self.comparison(judgement).standings, judgement.constraint.bound
            best = max((s.rate for s in standings if s.counted and s.count), default=0)
            found += [
                self.group(each.group, judgement)
                for each in standings
                if not each.counted
                and bound.violation(each.rate, best) > ROUNDING
                and getattr(judgement.of_group(each.group), "verdict", "") != "exceeds"
            ]
        return found

    def _observed(self, widest: Case, judgements: Sequence[Judgement]) -> str:
        judgement, constraint = widest.judgement, widest.judgement.constraint
        partial = any((~each.counted & (each.rates.members > 0)).any() for each in judgements)
        side = "keeps to" if judgement.observed_within else f"is {wrong_side(constraint)}"
        return (
            f"{'small and unknown groups aside, ' if partial else ''}the "
            f"{'widest' if constraint.bound.measure == 'gap' else 'lowest'} {constraint.name} is "
            f"{figure(judgement.observed, constraint.bound)}, for {self.pair(widest)}. "
            f"That {side} {limit_words(constraint)}."
        )

    def _estimate(self, case: Case) -> str:
        bound = case.judgement.constraint.bound
        value = figure(getattr(case.pair, bound.measure), bound)
        return f"{value}, with an interval of {interval(case.pair, bound)}"

"""The table of comparisons, from which everything that an audit says is derived.

Each row compares the mean of one outcome in one group with its mean in another. The rows of one
outcome, measure and attribute answer one `Question`, which holds them as matrices.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairens.auditing.outcomes import AuditedOutcome
from fairens.fairness.confusion import divide
from fairens.fairness.constraints import CALIBRATION, FOUR_FIFTHS, MEAN, Rate
from fairens.fairness.estimates import Estimates
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.judging import (
    EXCEEDS,
    ROUNDING,
    UNDECIDED,
    VERDICTS,
    WITHIN,
    Judgement,
    Pair,
    Verdict,
    judge_estimates,
    last_by,
)
from fairens.fairness.means import GroupMeans
from fairens.fairness.policies import met_as_observed, met_where_defined
from fairens.fairness.rates import GroupRates, Sample
from fairens.fairness.statistics import LEVEL

POOLED = "(pooled)"


class Standing(IntEnum):
    """What the evidence says of one group against another, from the least grave to the most."""

    NOT_SHOWN = 0
    OVER_BY_CHANCE = 1
    BEHIND_WITHIN = 2
    BEHIND = 3  # by more than chance; the limit is undecided, or there is none
    OVER = 4


@dataclass(frozen=True, eq=False)
class Question:
    """One measure of one outcome, between the groups of one attribute. Matrices are [own, other].

    Attributes
    ----------
    outcome : AuditedOutcome
    sample : Sample
        The rows that it is asked of.
    measured : Estimates
    judgements : list of Judgement
        One for each stated bound, or else one for the four-fifths rule.
    min_group : int
    controls : tuple of str
        The columns in which the people compared are alike.
    alike : matrix, optional
        Under controls, how many of one's own people have a like in the other group.
    part : str, optional
        A value of the column to look inside, or `POOLED` for all of them.
    """

    outcome: AuditedOutcome
    sample: Sample
    measured: Estimates
    judgements: list[Judgement]
    min_group: int
    controls: tuple[str, ...] = ()
    alike: Floats | None = None
    part: str | None = None

    @property
    def first(self) -> Judgement:
        """For what all the judgements share."""
        return self.judgements[0]

    @property
    def measure(self) -> Rate:
        return self.first.constraint.rate

    @property
    def groups(self) -> Groups:
        return self.first.constraint.groups

    @property
    def names(self) -> tuple[str, ...]:
        """The groups, and last the small ones together, where there are several."""
        return self.first.estimates.names

    @property
    def stated(self) -> bool:
        return self.first.constraint.stated

    @property
    def limited(self) -> bool:
        """Whether to speak of a limit. Four fifths would make a gap in pay look harmless."""
        return self.stated or self.measure != MEAN

    @cached_property
    def four_fifths(self) -> Judgement:
        return replace(self.first, constraint=replace(self.first.constraint, bound=FOUR_FIFTHS))

    @cached_property
    def constant(self) -> bool:
        """Whether nobody or everybody is selected, so that no bound can be judged."""
        decisions = self.sample.outcomes
        decided = self.measure not in (MEAN, CALIBRATION)
        return decided and bool(decisions.all() or not decisions.any())

    @property
    def reliable(self) -> bool:
        """Whether the observed figure rests on groups that are large enough."""
        return bool((self.first.estimates.members[self.first.counted] >= self.min_group).all())

    @property
    def verdict(self) -> Verdict:
        places = [VERDICTS.index(judgement.verdict) for judgement in self.judgements]
        return VERDICTS[max(*places, self._least_verdict)]

    @property
    def failures(self) -> list[Judgement]:
        """The bounds that are not kept. Groups that share no part cannot fail a pooled gap."""
        kept = met_where_defined if self.part == POOLED else met_as_observed
        return [judgement for judgement in self.judgements if self.constant or not kept(judgement)]

    @cached_property
    def reference(self) -> int | None:
        """The stated group, or else the known and counted one that fares best."""
        constraint, members = self.first.constraint, self.measured.members
        if constraint.reference in self.groups.names:
            return self.groups.names.index(constraint.reference)
        means = self.measured.values.diagonal() * (1 if constraint.favourable else -1)
        places = np.flatnonzero(self.groups.known & ~np.isnan(means))
        ranked = [(self.first.counted[at], means[at], members[at], at) for at in places]
        return int(max(ranked)[-1]) if ranked else None

    @cached_property
    def gravest(self) -> Comparison | None:
        return self._gravest(self._asked)

    def of_group(self, own: int) -> Comparison | None:
        """The gravest case that this group is behind."""
        others = np.flatnonzero(self._asked[own])
        order = np.lexsort([key[own, others] for key in self._gravity])
        return Comparison(self, own, int(others[order[-1]])) if len(others) else None

    def verdict_of(self, own: int) -> Verdict:
        verdicts = self.verdicts[own, self._asked[own]]
        if len(verdicts):
            return VERDICTS[verdicts.max()]
        is_reference = own == self.reference and self.first.constraint.reference is not None
        return "within" if is_reference else "undecided"

    @cached_property
    def small_ahead(self) -> list[Comparison]:
        """For each small group that leads a counted one further than the others do, that pair."""
        usual = (self.standings * self._asked).max(axis=1, keepdims=True)
        shown = (
            self.first.judged
            & ~self._asked
            & (self.standings > usual.clip(Standing.OVER_BY_CHANCE))
        )
        columns = np.arange(len(self.names))
        found = (self._gravest(shown & (columns == at)) for at in np.flatnonzero(shown.any(axis=0)))
        return list(filter(None, found))

    @cached_property
    def beyond_reference(self) -> Comparison | None:
        """The gravest pair that exceeds the limit, of those that a reference leaves out."""
        reference = self.first.constraint.reference
        if reference is None or not self.limited:
            return None
        free = [(replace(j.constraint, reference=None), self.measured) for j in self.judgements]
        whole = replace(self, judgements=judge_estimates(free, self.min_group))
        others = np.array([name != reference for name in whole.names])
        return whole._gravest(whole._asked & others & (whole.standings == Standing.OVER))

    @cached_property
    def standings(self) -> Indices:
        verdicts = self._one_way_verdicts
        behind = (self.first.p_values < LEVEL) & (self._gaps > 0)
        if not self.limited:
            return np.where(behind, Standing.BEHIND, Standing.NOT_SHOWN)
        over = np.any([judgement.excess[0] > ROUNDING for judgement in self.judgements], axis=0)
        return np.select(
            [verdicts == EXCEEDS, behind & (verdicts == UNDECIDED), behind, over],
            [Standing.OVER, Standing.BEHIND, Standing.BEHIND_WITHIN, Standing.OVER_BY_CHANCE],
            Standing.NOT_SHOWN,
        )

    @cached_property
    def verdicts(self) -> Indices:
        """A place in `VERDICTS`. A row of the table speaks for its pair in both directions."""
        one_way = self._one_way_verdicts
        return np.where(self._listed, np.maximum(one_way, (one_way * self.first.judged).T), one_way)

    def columns(self) -> dict[str, Any]:
        """Its rows of the table."""
        first, estimates = self.first, self.first.estimates
        own, other = at = np.nonzero(self._listed)
        values, names = estimates.values, np.array(self.names, dtype=object)
        # The judge's gap is how far one is behind. The table's is the plain difference.
        ends = first.contrasts["gap"][1:, own, other]
        low, high = -ends[::-1] if first.constraint.favourable else ends
        gaps, ratios = values[at] - values.T[at], first.contrasts["ratio"][:, own, other]
        smd = shortfall = np.full(len(own), np.nan)
        if self.measure != MEAN:
            shortfall = (self._gaps[at] * self.counts.totals[0, own]).clip(0)
        elif isinstance(estimates, GroupMeans):
            smd = divide(gaps, estimates.deviations[at])
        pooled_alone = self.part == POOLED and len(self.controls) == 1
        return {
            "outcome": self.outcome.name,
            "measure": self.measure.key,
            "attribute": self.groups.attribute,
            "group": names[own],
            "against": names[other],
            "part": None if pooled_alone else self.part,
            "controlled": bool(self.controls),
            "value": values[at],
            "against_value": values.T[at],
            "gap": gaps,
            "gap_low": low,
            "gap_high": high,
            "ratio": ratios[0],
            "ratio_low": ratios[1],
            "ratio_high": ratios[2],
            "z": estimates.z[at],
            "smd": smd,
            "shortfall": shortfall,
            "p_raw": first.raw_p_values[at],
            "p_value": first.p_values[at],
            "verdict": np.array(VERDICTS, dtype=object)[self.verdicts[at]],
        }

    @cached_property
    def counts(self) -> GroupRates:
        """The people behind each rate, and how many of them are positive, without weights."""
        people = Sample(self.sample.outcomes == 1, self.sample.labels, counts=self.sample.counts)
        counts = people.rates(self.measure, self.groups)
        pooled = getattr(self.first.estimates, "pooled", None)
        return counts if pooled is None else counts.with_pool(pooled, self.names[-1])

    def positives(self, at: int) -> int:
        """How many of a group get the positive outcome. For an inferred group, an estimate."""
        if self.groups.certain:
            return round(self.counts.hits[0, at])
        return round(np.nan_to_num(self.counts.totals[0, at] * self.measured.values[at, at]))

    def _gravest(self, among: Mask) -> Comparison | None:
        position = last_by(among, self._gravity)
        return Comparison(self, *position) if position else None

    @property
    def _gaps(self) -> Floats:
        return self.first.contrasts["gap"][0]

    @property
    def _least_verdict(self) -> int:
        """Nothing is within a limit where there is none, or where all get one decision."""
        return UNDECIDED if self.constant or not self.limited else WITHIN

    @cached_property
    def _one_way_verdicts(self) -> Indices:
        verdicts = np.max([judgement.verdicts for judgement in self.judgements], axis=0)
        return np.maximum(verdicts, self._least_verdict)

    @cached_property
    def _gravity(self) -> list[Any]:
        """Keys, the weightiest last. Adjusted p-values tie at 0 and 1, where intervals decide."""
        surely = np.nan_to_num(self.first.contrasts["gap"][1])
        return [surely, -np.nan_to_num(self.first.p_values, nan=1), self._gaps >= 0, self.standings]

    @cached_property
    def _yardsticks(self) -> Mask:
        return self.first.counted | (self.first.constraint.reference is not None)

    @cached_property
    def _asked(self) -> Mask:
        """Where a group can be called behind. A small group that is ahead makes no others so."""
        shown = self.standings >= Standing.BEHIND_WITHIN
        either = self._yardsticks | (shown & ~self.first.counted[:, None])
        return self.first.judged & either & ~np.isnan(self._gaps)

    @cached_property
    def _listed(self) -> Mask:
        """One direction of each pair: against a counted group, and from the side that is behind."""
        judged = self.first.judged
        rank = 8 * judged + 4 * self._yardsticks + 2 * (self._gaps > 0) + np.tri(len(judged)).T
        return judged & (rank > rank.T)


@dataclass(frozen=True)
class Comparison:
    """Whether the group `own` is behind the group `other`, as places in the question's names."""

    question: Question
    own: int
    other: int

    @cached_property
    def pair(self) -> Pair:
        return self.question.first.pair(self.own, self.other)

    @property
    def values(self) -> tuple[float, float]:
        values = self.question.first.estimates.values
        return float(values[self.own, self.other]), float(values[self.other, self.own])

    @property
    def standing(self) -> Standing:
        return Standing(self.question.standings[self.own, self.other])

    @property
    def behind(self) -> bool:
        """Whether its test or its interval shows it."""
        return self.standing >= Standing.BEHIND_WITHIN

    @property
    def beside_reference(self) -> Comparison | None:
        """The same group against the reference, if it stands no better there."""
        if (reference := self.question.reference) in (None, self.own):
            return None
        usual = replace(self, other=reference)  # type: ignore[arg-type]
        return usual if usual.standing == self.standing and not np.isnan(usual.pair.gap) else None

    @property
    def gravity(self) -> list[float]:
        return [key[self.own, self.other] for key in reversed(self.question._gravity)]


def gravest(comparisons: Iterable[Comparison | None]) -> Comparison | None:
    return max(filter(None, comparisons), key=lambda comparison: comparison.gravity, default=None)


def table_of(questions: Iterable[Question]) -> pd.DataFrame:
    blocks = [question.columns() for question in questions]
    return pd.DataFrame(
        {
            name: np.concatenate([np.broadcast_to(x[name], len(x["group"])) for x in blocks])
            for name in blocks[0]
        }
    )

"""Teaching a plain learner what a correction does, so that the correction can be left out.

The correction moves each row's threshold. The same move, in log-odds, turns the row's held-out
probability and its true label into a soft label, and the learner is fitted to those. A learner
follows its labels only in part, so the move is scaled by a strength, which is searched for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import expit, logit, ndtri
from sklearn.utils import _safe_indexing

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats
from fairens.methods.parity import learners, quota
from fairens.methods.parity.evidence import Evidence
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.policy import Solution, floors_of
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Cells, Rule
from fairens.predictors.thresholds import EDGE

STRENGTHS = np.linspace(0, 4, 401)  # 1 is the correction itself
MAX_COPIES = 4  # each is aimed from those before it, so more would only chase noise
TRUST = 1.5  # in standard errors: how far a copy's own rows may differ from those it never saw


@dataclass(frozen=True, eq=False)
class Copy:
    """The learner, fitted at one strength.

    Attributes
    ----------
    evidence : Evidence
        From the rows that neither it nor the correction saw.
    rates : ndarray
        The best estimate of the programme's rates under it.
    """

    model: Any
    strength: float
    cutoff: float
    evidence: Evidence
    rates: Floats


@dataclass(frozen=True, eq=False)
class Retraining:
    """`taught` and `X` are the training rows. `unseen` and `X_unseen` are those set aside."""

    learner: Any
    seed: int | None
    classes: np.ndarray  # the user's labels, with the positive one second
    correction: Solution
    X: Any
    taught: HeldOut
    X_unseen: Any
    unseen: HeldOut

    @property
    def goal(self) -> Goal:
        """The correction's, which always has a selection rate."""
        return self.correction.evidence.goal

    def best_copy(self) -> Copy:
        """The weakest that does what the correction does or, if none does, the nearest."""
        if not self.correction.rule.terms:
            return self._copy(0.0)
        plain = Rule(self.correction.plain_offset).decide(self.taught.scores)
        known, copies = {0.0: self._program.rates(plain)}, list[Copy]()
        strength, _ = self._next_strength(known | {1.0: self._corrected}, np.inf)
        while len(copies) < MAX_COPIES and strength not in [copy.strength for copy in copies]:
            copies.append(copy := self._copy(strength))
            known[strength] = copy.rates
            if self._is_safe(copy):
                strength, expected = self._next_strength(known, self._limit(copies))
                if (abs(self._lines @ (expected - copy.rates)) <= self._errors).all():
                    return copy  # another would differ from it by no more than chance
            else:
                below = [own.strength for own in copies if self._is_safe(own)]
                strength = (strength + max(below, default=0.0)) / 2
        safe = list(filter(self._is_safe, copies)) or [self._copy(0.0)]
        return min(safe, key=lambda copy: (self._misses(copy.rates), copy.strength))

    def falls_short(self, copy: Copy) -> bool:
        """Whether it misses the correction's rates by more than chance."""
        return bool((self._lines @ copy.rates - self._aims > 2 * self._errors).any())

    def _copy(self, strength: float) -> Copy:
        model = self._fitted(strength)
        column = model.classes_.tolist().index(self.classes[1])
        own, scores = (model.predict_proba(X)[:, column] for X in (self.X, self.X_unseen))
        volume = float(self.goal.selection_rate or 0)
        cutoff = quota.cut(scores.astype(float), self.unseen.targets.shares, volume)
        evidence = Evidence(self.unseen, self.goal, (scores > np.float64(cutoff)).astype(np.intp))
        # Its own rows are three times as many, and it never saw their groups. But a learner that
        # memorises, such as a forest, decides them unlike new rows.
        seen = own > quota.cut(own.astype(float), self.taught.targets.shares, volume)
        rates = self._program.rates(seen.astype(np.intp))
        unseen = self._unseen_rates(evidence)
        reach = TRUST * np.sqrt(self._variances * self._fewer) * (self.goal.confidence is None)
        rates = np.fmin(np.fmax(rates, unseen - reach), unseen + reach)
        error = self.taught.targets.shares @ (seen != self.taught.targets.labels)
        memorised = np.clip(1 - error / max(1 - evidence.accuracy, EDGE), 0, 1)
        rates += memorised * np.nan_to_num(unseen - rates)
        return Copy(model, strength, cutoff, evidence, rates)

    def _fitted(self, strength: float) -> Any:
        """A soft label is two rows, one with each label, that share the row's weight."""
        targets = self.taught.targets
        if not strength:
            labels = self.classes[targets.labels]
            return learners.fitted(self.learner, self.X, labels, targets.weights, self.seed)
        eta = self.taught.scores.probabilities[1].clip(EDGE, 1 - EDGE)
        moved = expit(logit(eta) - strength * self._moves)
        # The true labels know what η missed. Add as much of that as keeps a label within [0, 1].
        soft = moved + (targets.labels - eta) * np.minimum(moved / eta, (1 - moved) / (1 - eta))
        weights = np.array([1 - soft, soft]) * (1 if targets.weights is None else targets.weights)
        sides, rows = np.nonzero(weights > EDGE * weights.max())
        X, labels = _safe_indexing(self.X, rows), self.classes[sides]
        return learners.fitted(self.learner, X, labels, weights[sides, rows], self.seed)

    @cached_property
    def _moves(self) -> Floats:
        """How far the correction raises each row's threshold, in log-odds."""
        plain = Rule(self.correction.plain_offset)
        of_no, of_yes = floors_of(plain, 2).clip(EDGE)
        moved = self.correction.rule.thresholds(self.taught.scores).clip(of_yes, 1 - of_no)
        return logit(moved) - logit(np.clip((1 + plain.offset) / 2, EDGE, 1 - EDGE))

    def _next_strength(self, known: Mapping[float, Floats], limit: float) -> tuple[float, Floats]:
        """The best strength and its rates, were the rates straight between those that are known."""
        tried, strengths = sorted(known), STRENGTHS[limit >= STRENGTHS]
        expected = make_interp_spline(tried, [known[x] for x in tried], k=1)(strengths)
        best = int(np.argmin([self._misses(rates) for rates in expected]))
        return float(strengths[best]), expected[best]

    def _misses(self, rates: Floats) -> float:
        return float((((self._lines @ rates - self._aims).clip(0) / self._errors) ** 2).sum())

    def _is_safe(self, copy: Copy) -> bool:
        return copy.evidence.order >= self.goal.min_order

    def _limit(self, copies: list[Copy]) -> float:
        """The next strength stays well short of any that was unsafe."""
        unsafe = min((x.strength for x in copies if not self._is_safe(x)), default=np.inf)
        return (unsafe + copies[-1].strength) / 2

    def _unseen_rates(self, evidence: Evidence) -> Floats:
        """In the programme's order, with NaN for a group that has no such rows."""
        rates, targets = [], self.unseen.targets
        for block in self._program.blocks:
            members = targets.members(block.cells or Cells(0))
            means = targets.rates(evidence.decisions == 1, members).values.diagonal()
            by_name = dict(zip(members.names, means, strict=True))
            rates += [by_name.get(name, np.nan) for name in block.members.names]
        return np.array(rates)

    @cached_property
    def _program(self) -> Program:
        return Program.of(self.taught, replace(self.goal, selection_rate=None))

    @property
    def _lines(self) -> Floats:
        return self._program.matrix

    @cached_property
    def _corrected(self) -> Floats:
        return self._program.rates(self.correction.evidence.decisions)

    @cached_property
    def _aims(self) -> Floats:
        """A little inside the bounds or, where the correction stops short, what it reaches."""
        limits, room = self._program.limits, self._program.room(self._corrected)
        inset = np.minimum(self._errors, room) / 2  # a learner tends to fall short of its labels
        if self.goal.confidence is not None:
            unseen = -ndtri(self.correction.evidence.level / 2) * np.sqrt(self._fewer)
            inset = np.minimum((1 + unseen) * self._errors, room)
        reached = self._lines @ self._corrected
        return np.where(reached > limits + self._program.resolution, reached, limits - inset)

    @cached_property
    def _variances(self) -> Floats:
        return self._program.variances(self._corrected)

    @cached_property
    def _errors(self) -> Floats:
        return np.sqrt(self._lines**2 @ self._variances)

    @property
    def _fewer(self) -> float:
        return len(self.taught.targets.labels) / len(self.unseen.targets.labels)

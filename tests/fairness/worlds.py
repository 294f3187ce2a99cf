"""Generated tables in which each group's true mean is known, and how an estimator fares on them.

A world is a function of a generator and an `effect`, which is what group 1 loses for being that
group. Under controls, the true means are the overlap-weighted ones.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr

from fairens.auditing.questions import estimate
from fairens.fairness import constraints as c
from fairens.fairness.controls import Control
from fairens.fairness.groups import Groups
from fairens.fairness.inferred import infer_groups
from fairens.fairness.judging import judge_estimates
from fairens.fairness.rates import Sample

MEASURES = {measure.key: measure for measure in (*c.RATES, c.MEAN, c.CALIBRATION)}
DESIGNS = ("plain", "weights", "ids", "weights and ids")
GRID = np.linspace(-8, 8, 801)
NORMAL = stats.norm.pdf(GRID)


@dataclass
class Drawn:
    sample: Sample
    groups: Any
    truth: Any
    controls: Any = ()
    measure: c.Rate = c.SELECTION_RATE

    def judged(self):
        groups = self.groups
        if not isinstance(groups, Groups):
            groups = Groups(groups.astype(np.intp), tuple(map(str, range(len(self.truth)))))
        found, _ = estimate(self.sample, self.measure, groups, [*map(Control.of, self.controls)])
        limit = c.Constraint(self.measure, groups, c.FOUR_FIFTHS)
        return judge_estimates([(limit, found)])[0]


class Record(NamedTuple):
    """Shares of the draws. An interval counts only if it holds for every pair at once."""

    alarms: float
    gap_missed: float
    ratio_missed: float
    within: float


def record(world, effect, draws, random):
    found = []
    for _ in range(draws):
        drawn = world(random, effect)
        judgement, own = drawn.judged(), np.asarray(drawn.truth)[:, None]
        pairs, truths = ~np.eye(len(own), dtype=bool), {"gap": own.T - own, "ratio": own / own.T}
        missed = [
            not ((low <= truth) & (truth <= high))[pairs].all()
            for name, truth in truths.items()
            for _, low, high in [judgement.contrasts[name][:, : len(own), : len(own)]]
        ]
        found.append([judgement.p_value < 0.05, *missed, judgement.verdict == "within"])
    return Record(*np.mean(found, axis=0))


def true_means(masses, means, controlled=True):
    """From each group's mass and mean at every value of the controls: [group, value]."""
    weights = masses.prod(axis=0) / masses.sum(axis=0) if controlled else masses
    return (weights * means).sum(axis=-1) / weights.sum(axis=-1)


def shifted(share, shift, spread=1.0):
    """The masses on `GRID`, if group 1 is this share of the people and lies lower."""
    second = np.exp(-(((GRID + shift) / spread) ** 2) / 2) / spread
    return np.array([(1 - share) * np.exp(-(GRID**2) / 2), share * second])


SIDES = np.array([[0], [1]])


def sampled(random, design, people):
    """Each row's person, its luck (a standard normal), and the sample's weights and ids.

    The unlucky are sampled lightly, so the weights are informative. A person's rows share most of
    their luck.
    """
    luck, weights = random.normal(size=people), None
    if "weights" in design:
        luck = random.normal(size=2 * people)
        weights = np.where(luck + random.normal(size=len(luck)) > 0.5, 5.0, 1.4)
        kept = random.random(len(luck)) < 1 / weights
        luck, weights = luck[kept], weights[kept]
    who, ids = np.arange(len(luck)), None
    if "ids" in design:
        who = ids = who.repeat(random.integers(1, 6, len(who)))
        luck = 0.9 * luck[who] + np.sqrt(1 - 0.9**2) * random.normal(size=len(who))
    return who, luck, {"weights": None if weights is None else weights[who], "ids": ids}


def applicants(random, effect, measure, design, controlled):
    """Merit sets labels, decisions and pay, and shows as savings, which are skewed."""
    measure, shift = MEASURES[measure], 0.6 * controlled
    who, luck, survey = sampled(random, design, 600)
    second = random.random(who[-1] + 1) < 0.3
    merit = random.normal(size=len(second)) - shift * second
    labels = (random.random(len(second)) < expit(merit))[who]
    second, merit, masses = second[who], merit[who], shifted(0.3, shift)
    if measure == c.MEAN:
        outcomes = np.exp(0.3 * (merit - effect * second) + 0.4 * luck)
        means = np.exp(0.3 * (GRID - effect * SIDES) + 0.4**2 / 2)
    else:
        lift = 0.0 if measure.label is None else measure.label - 0.5
        outcomes = ndtr(luck) < expit(merit + lift - effect * second)
        means = expit(GRID + lift - effect * SIDES)
    if measure.label is not None:
        masses = masses * expit(GRID if measure.label else -GRID)
        outcomes ^= (labels != measure.label) & second  # these rows must not count
    control = expit(2 * merit) if measure == c.CALIBRATION else np.exp(0.8 * merit)
    truth = true_means(masses, means, controlled)
    return Drawn(Sample(outcomes, labels, **survey), second, truth, [control] * controlled, measure)


def skewed_control(random, effect, rows, amount):
    """Group 1 lies lower and spreads wider, so it fills both tails of the savings."""
    second = random.random(rows) < 0.2
    merit = random.normal(size=rows) * np.where(second, 1.3, 1) - 0.7 * second
    if amount:
        outcomes = np.exp(0.3 * (merit - effect * second) + random.normal(0, 0.2, rows))
        means = np.exp(0.3 * (GRID - effect * SIDES) + 0.2**2 / 2)
    else:
        outcomes = random.random(rows) < expit(2 * merit + 1 - effect * second)
        means = expit(2 * GRID + 1 - effect * SIDES)
    truth = true_means(shifted(0.2, 0.7, 1.3), means)
    return Drawn(Sample(outcomes), second, truth, [np.exp(0.8 * merit)])


def hard_cutoff(random, effect, rows=100_000):
    """Everyone above a line is selected, but for a share of group 1."""
    second = random.random(rows) < 0.2
    merit = random.normal(size=rows) - 1.2 * second
    selected = (merit > 0.31) & (random.random(rows) >= effect / 10 * second)
    truth = true_means(shifted(0.2, 1.2), (GRID > 0.31) * (1 - effect / 10 * SIDES))
    return Drawn(Sample(selected), second, truth, [np.exp(merit)])


def two_categories(random, effect, rows=1000):
    """Pay is high, and group 1 is scarce, where department and level go together."""
    cells = random.integers(0, 20, rows)
    department, level = np.divmod(np.arange(20), 5)
    fit = (department - 1.5) * (level - 2) / 3
    shares, means = expit(-0.5 - fit), np.exp(0.3 * (fit - effect * SIDES))
    second = random.random(rows) < shares[cells]
    pay = means[second * 1, cells] * random.lognormal(-(0.2**2) / 2, 0.2, rows)
    truth = true_means(np.array([1 - shares, shares]), means)
    return Drawn(Sample(pay), second, truth, [department[cells], level[cells]])


def rare_outcome(random, effect, controlled, rows=2000):
    """Fifty people, of whom one or two have the outcome. Here the effect raises it."""
    second, shift = np.arange(rows) < 50, 0.5 * controlled
    risk = random.normal(size=rows) - shift * second
    outcomes = random.random(rows) < expit(risk / 2 - 4 + effect * second)
    truth = true_means(shifted(50 / rows, shift), expit(GRID / 2 - 4 + effect * SIDES), controlled)
    return Drawn(Sample(outcomes), second, truth, [risk] * controlled)


def strata_of_three(random, effect, amount):
    shares, strata = np.linspace(0.05, 0.95, 200), np.arange(600) // 3
    second = random.random(600) < shares[strata]
    levels = 1.5 - 3 * shares + np.cos(np.arange(200)) - effect * SIDES
    means = np.exp(0.3 * levels) if amount else expit(levels)
    own = means[second * 1, strata]
    outcomes = own * random.lognormal(-0.125, 0.5, 600) if amount else random.random(600) < own
    truth = true_means(np.array([1 - shares, shares]), means)
    return Drawn(Sample(outcomes), second, truth, [strata])


def tiny_groups(random, effect, sizes, spread=0.6):
    """Skewed pay. Every other group is paid less."""
    codes = np.repeat(np.arange(len(sizes)), sizes)
    truth = np.exp(-0.3 * effect * (np.arange(len(sizes)) % 2))
    pay = truth[codes] * random.lognormal(-(spread**2) / 2, spread, len(codes))
    return Drawn(Sample(pay), codes, truth)


def survey(random, effect, controlled=False, people=40_000):
    """Most of the yeses lie in a stratum that is sampled lightly. Kish's size is far too large."""
    truth = 0.05 * np.exp([0, -effect / 2])
    second, yes, light, region = np.indices((2, 2, 2, 4)).reshape(4, -1)
    shares = np.where(yes, truth[second], 1 - truth[second]) / 8
    shares *= np.array([[0.98, 0.02], [0.2, 0.8]])[yes, light]
    weights = np.where(light, 50.0, 5.0)
    totals = Sample(yes == 1, weights=weights, counts=random.poisson(people * shares / weights))
    filled = totals.counts > 0
    return Drawn(totals[filled], second[filled], truth, [region[filled]] * controlled)


def inferred(random, effect, by_address=0.0, amount=False, controlled=False, design="plain"):
    """Group 1 is known by a calibrated probability, which rests on the address and the surname.

    The control bears on the outcome and on the group, and the probability is calibrated given it.
    """
    who, luck, survey = sampled(random, design, 3000)
    count = who[-1] + 1
    address, surname = random.normal(0, 1.5, (2, count))
    grade = random.integers(-1, 2, count) * controlled
    probability = expit(address + surname - 1.5 - 0.6 * grade)
    second = random.random(count) < probability

    def mean(merit):
        return np.exp(0.3 * merit) if amount else expit(1 + merit)

    own = mean(grade - effect * second - by_address * address)[who]
    outcomes = own * np.exp(0.3 * luck - 0.3**2 / 2) if amount else ndtr(luck) < own
    grades, places = np.array([-1, 0, 1])[:, None] * controlled, 1.5 * GRID[::20]
    shares = expit((places - 1.5 - 0.6 * grades)[..., None] + places) @ NORMAL[::20]
    shares /= NORMAL[::20].sum()
    masses = np.array([1 - shares, shares]) * NORMAL[::20]  # [group, grade, address]
    means = mean(grades - effect * SIDES[..., None] - by_address * places)
    by_grade = true_means(masses, means, controlled=False)
    truth = true_means(masses.sum(axis=-1), by_grade)
    groups = infer_groups(np.column_stack([1 - probability, probability])[who], ["0", "1"])
    return Drawn(Sample(outcomes, **survey), groups, truth, [grade[who]] * controlled)


EVERY_MEASURE = {
    f"{measure}, {design}{', controlled' * controlled}": partial(
        applicants, measure=measure, design=design, controlled=controlled
    )
    for measure, design, controlled in product(MEASURES, DESIGNS, (False, True))
    if controlled or measure != "calibration"
}
HARD = {
    "skewed control, 200 rows": partial(skewed_control, rows=200, amount=False),
    "skewed control, 2,000 rows": partial(skewed_control, rows=2000, amount=False),
    "skewed control, pay, 200 rows": partial(skewed_control, rows=200, amount=True),
    "skewed control, pay, 2,000 rows": partial(skewed_control, rows=2000, amount=True),
    "two categories": two_categories,
    "rare outcome": partial(rare_outcome, controlled=False),
    "rare outcome, controlled": partial(rare_outcome, controlled=True),
    "strata of three": partial(strata_of_three, amount=False),
    "strata of three, pay": partial(strata_of_three, amount=True),
    "five against a thousand": partial(tiny_groups, sizes=[1000, 5]),
    "twenty tiny groups": partial(tiny_groups, sizes=[3, 5, 8, 12, 20] * 4),
    "thirty, paid less": partial(tiny_groups, sizes=[1000, 30], spread=1.0),
    "thirty, paid more": partial(tiny_groups, sizes=[30, 1000], spread=1.0),
    "unequal groups": partial(tiny_groups, sizes=[2000, 500, 100, 30, 12, 8, 5, 3, 3, 2]),
    "unequal groups, very skewed": partial(
        tiny_groups, sizes=[2000, 500, 100, 30, 12, 8, 5, 3, 3, 2], spread=1.0
    ),
    "survey, controlled": partial(survey, controlled=True),
}
INFERRED = {
    "plain": inferred,
    "amount": partial(inferred, amount=True),
    "controlled": partial(inferred, controlled=True),
    "weights": partial(inferred, design="weights"),
    "ids": partial(inferred, design="ids"),
    "all at once": partial(inferred, amount=True, controlled=True, design="weights and ids"),
}

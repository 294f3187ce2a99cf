"""False alarms, and the coverage of intervals, in worlds where the truth is known."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from worlds import EVERY_MEASURE, HARD, INFERRED, MEASURES, Drawn, hard_cutoff, record, survey

from fairens.fairness.rates import Sample

MAX_ALARMS, MAX_MISSED = 0.07, 0.08


def assert_at_most(limit, shares, draws):
    """Together the worlds keep to the limit, and none is over it by more than its draws' noise."""
    assert np.mean(list(shares.values())) <= limit, shares
    assert max(shares.values()) <= stats.binom.isf(0.01, draws, limit) / draws, shares


def records(worlds, effect, draws):
    random = np.random.default_rng(0)
    return {name: record(world, effect, draws, random) for name, world in worlds.items()}


def assert_covered(found, draws):
    assert_at_most(MAX_MISSED, {name: x.gap_missed for name, x in found.items()}, draws)
    assert_at_most(MAX_MISSED, {name: x.ratio_missed for name, x in found.items()}, draws)


def of_measure(measure):
    return {name: world for name, world in EVERY_MEASURE.items() if name.startswith(measure)}


@pytest.mark.parametrize("measure", MEASURES)
def test_no_gap_raises_few_alarms_and_is_covered(measure):
    draws = 320 // len(worlds := of_measure(measure))
    found = records(worlds, 0, draws)
    assert_at_most(MAX_ALARMS, {name: x.alarms for name, x in found.items()}, draws)
    assert_covered(found, draws)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_real_gap_is_found_and_covered(measure):
    draws = 160 // len(worlds := of_measure(measure))
    found = records(worlds, 1, draws)
    assert min(x.alarms for x in found.values()) >= 0.5
    assert_covered(found, draws)


def test_hard_cases_raise_few_alarms():
    found = records(HARD, 0, 60)
    assert_at_most(MAX_ALARMS, {name: x.alarms for name, x in found.items()}, 60)
    assert_covered(found, 60)


def test_a_real_gap_is_covered_in_hard_cases():
    assert_covered(records(HARD, 1, 30), 30)


@pytest.mark.parametrize("cutoff", [-1, -0.5, 0, 0.31, 1])
def test_a_hard_cutoff_on_a_control_is_no_gap_even_in_a_large_table(cutoff):
    """Merit lies at its exact quantiles, so z is the bias that would shift a random table's."""
    second = np.arange(100_000) >= 80_000
    shares = np.concatenate([(np.arange(size) + 0.5) / size for size in (80_000, 20_000)])
    merit = stats.norm.ppf(shares) - 1.2 * second
    drawn = Drawn(Sample(merit > cutoff), second, [1, 1], [np.exp(merit)])
    bias = drawn.judged().estimates.z[0, 1]
    assert stats.norm.sf(1.96, [bias, -bias]).sum() <= MAX_ALARMS


def test_a_real_gap_beside_a_hard_cutoff_is_found():
    drawn = hard_cutoff(np.random.default_rng(0), 1)
    pair = drawn.judged().pair(1, 0)
    assert pair.disadvantaged
    assert pair.ratio == pytest.approx(0.9, abs=0.02)


def test_informative_weights_raise_few_alarms():
    found = record(survey, 0, 2000, np.random.default_rng(0))
    assert found.alarms <= 0.06
    assert max(found.gap_missed, found.ratio_missed) <= MAX_MISSED


def test_inferred_groups_raise_few_alarms_and_are_never_within():
    found = records(INFERRED, 0, 60)
    assert_at_most(MAX_ALARMS, {name: x.alarms for name, x in found.items()}, 60)
    assert_covered(found, 60)
    assert not any(x.within for x in found.values())


@pytest.mark.parametrize(("by_group", "by_address"), [(1, 0), (0, 0.5), (1, 0.5)])
def test_an_inferred_gap_is_covered_whatever_causes_it(by_group, by_address):
    worlds = {name: partial(world, by_address=by_address) for name, world in INFERRED.items()}
    found = records(worlds, by_group, 20)
    assert min(x.alarms for x in found.values()) >= 0.9
    assert_covered(found, 20)

"""A cut-off is read as the score's own cells are."""

import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fairens
from fairens.errors import InputError
from fairens.tables.cutoff import read_cutoff
from fairens.tables.options import ColumnOptions
from fairens.tables.table import Table

pytestmark = pytest.mark.usefixtures("command_words", "undrawn")
PERCENT, DOLLARS, COMMAS = ["9.5%", "12.31%"], ["$40,000", "$51,250.50"], ["0,25", "1.300,5"]


def read(scores, cutoff, **options):
    table = Table(pd.DataFrame({"sex": ["f", "m"], "rate": scores}), **options)
    cells, stated = table.cells("rate"), ColumnOptions(group="sex", score="rate", cutoff=cutoff)
    found, notices = read_cutoff(cells, stated.cutoff)
    return SimpleNamespace(scores=cells.numbers().values, cutoff=found, notices=notices)


@pytest.mark.parametrize(
    ("scores", "stated", "meant"),
    [
        *((PERCENT, stated, 0.12) for stated in ("12%", "12 %", "0.12", 0.12)),
        *((DOLLARS, stated, 45000) for stated in ("45000", "$45,000", "45,000", np.int64(45000))),
        *((COMMAS, stated, 0.5) for stated in ("0,5", "0.5", 0.5)),
        (COMMAS, "1.250", 1250),
        (COMMAS, 1.125, 1.125),
        ([1, 2], "1.250", 1.25),
        ([0.1, 0.2], "12%", 0.12),
        ([40000, 50000], "$45,000", 45000),
        (["3 kg", "5 kg"], "4 KG", 4),
        ([-1, 1], "-1e-2", -0.01),
        (PERCENT, "0", 0),
    ],
)
def test_a_cutoff_is_written_like_a_score(scores, stated, meant):
    cutoff = read(scores, stated).cutoff
    assert (cutoff, type(cutoff)) == (meant, float)


def test_a_point_is_understood_beside_a_stated_decimal_comma():
    assert read(COMMAS, "0.5", decimal=",").cutoff == 0.5


@pytest.mark.parametrize(
    ("scores", "stated", "message"),
    [
        *((PERCENT, stated, "'rate' is in %.*use --cutoff 12%") for stated in ("12", 12)),
        (PERCENT, "1", "use --cutoff 1%"),
        ([9.5, 12.3], "12%", "is in %, but column 'rate' has no unit"),
        ([40000, 50000], "45k", "is in k, but"),
        (DOLLARS, "€45,000", r"is in €, but column 'rate' is in \$"),
        *(([1, 2], stated, "takes a number") for stated in ("high", "", "nan", np.inf, [1])),
    ],
)
def test_a_cutoff_on_another_scale_is_refused(scores, stated, message):
    with pytest.raises(InputError, match=message):
        read(scores, stated)


def test_a_fraction_among_percentages_is_remarked_on_and_ties_with_its_equal():
    assert 0.35 / 100 < 0.0035
    roles = read(["0.35%", "0.2%"], "0.0035")
    assert list(roles.scores >= roles.cutoff) == [True, False]
    assert roles.notices[0].fact.endswith("as a fraction: 0.35%.")


@pytest.mark.parametrize(
    ("form", "cutoff", "meant"), [("{:.2f}%", "12%", 0.12), ("${:.0f},500", "$12,000", 12000)]
)
def test_a_cutoff_goes_through_compare_its_config_and_its_command(cli, form, cutoff, meant):
    random = np.random.default_rng(0)
    rates, sex = random.uniform(4, 20, 2000), random.choice(["f", "m"], 2000)
    good = rates + random.normal(0, 2, 2000) > 12
    table = pd.DataFrame({"sex": sex, "rate": map(form.format, rates), "good": good.astype(int)})
    table.to_csv("t.csv", index=False)
    found = fairens.audit("t.csv", score="rate", cutoff=cutoff, group="sex")
    assert found.summary["cutoff"].item() == meant

    words = "t.csv --label good --positive 1 --group sex --score rate --max-gap 0.2 --splits 2"
    compared = cli(f"compare {words} --jobs 1 --out out --cutoff", cutoff)
    assert compared.code == 0
    config = next(Path("out").rglob("t.yaml"))
    assert cutoff in config.read_text()
    assert cli(f"run {config} --jobs 1 --out again").code == 0
    line = next(line for line in compared.out.splitlines() if "fairens fit" in line)
    command = shlex.split(line[line.index("fairens fit") :])
    assert cutoff in command
    assert cli(*command[1:]).code == 0

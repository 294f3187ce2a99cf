"""New rows that are unlike the training rows get a notice, and honest ones do not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairens
import support
from fairens.errors import InputWarning
from fairens.serving.description import Description
from fairens.serving.unusual import Ranges, extent, shifted_columns, unusual_share
from fairens.tables.column import Column


def test_a_change_of_unit_is_named_by_the_command_and_in_python(cli, loans):
    cli(f"fit {support.LOANS} --method logistic --out m")
    fresh = support.loans(300, seed=5)
    fresh.to_csv("fresh.csv", index=False)
    assert cli("predict m fresh.csv --out d.csv").err == ""
    (small := fresh.assign(income=fresh["income"] / 1000)).to_csv("small.csv", index=False)
    said = " ".join(cli("predict m small.csv --out d.csv").err.split())
    with pytest.warns(InputWarning) as caught:
        fairens.load("m").predict(small)
    assert all(str(warning.message) in said for warning in caught)
    for words in ("'income' lies far outside", "'income' is below", "of the hold-out"):
        assert words in " ".join(str(warning.message) for warning in caught)
    with pytest.warns(InputWarning, match="'income' lies far outside"):
        fairens.load("m").predict({"income": 52, "savings": 1.5, "trade": "care"})


def test_rows_like_the_training_rows_seldom_get_a_notice():
    noticed = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        normal = random.normal(size=1_200)
        shapes = [normal, 700 + 40 * normal, np.exp(normal / 2), random.random(1_200)]
        numbers = np.array([*shapes, normal > 0, random.poisson(0.5, 1_200)])
        columns = [Column("x", "number", extent=extent(own[:1_000])) for own in numbers]
        ranges, new = Ranges(columns), numbers[:, 1_000:]
        shifted = list(shifted_columns(columns, ranges.tally(new)))
        noticed.append(bool(ranges.far_outside(new).any() or shifted))
    assert np.mean(noticed) <= 0.03


def test_a_share_is_unusual_only_if_it_is_far_off_and_beyond_chance():
    held_out = Description("m", hold_out={"sex": {"f": ((200, 50), (100, 150))}})  # 40% approved
    noticed = [(0, 100), (85, 100), (3, 20), (30_000, 100_000)]
    assert [len(unusual_share(*batch, held_out, "yes")) for batch in noticed] == [1, 1, 0, 0]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_point_among_decimal_commas_is_refused(cli, loans, separator):
    cli(f"fit {support.LOANS} --method logistic --out m")
    for income, savings in [("44.196", "1,5"), ("44196", "1,5")]:
        row = pd.DataFrame({"income": [income], "savings": [savings], "trade": ["care"]})
        row.to_csv("new.csv", sep=separator, index=False)
        said = cli("predict m new.csv --out d.csv").err
        assert ("--decimal" in said, Path("d.csv").exists()) == ("." in income, "." not in income)

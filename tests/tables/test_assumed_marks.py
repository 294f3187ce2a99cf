"""A decimal mark that is only assumed is told of, or refused, whatever the column's role."""

import numpy as np
import pandas as pd
import pytest

DECIDED = "--prediction hired --positive 1"
FIT = "fit t.csv --label hired --positive 1 --method logistic --out m"
LINES = [
    "audit t.csv --group team --score doubtful",
    "audit t.csv --group team --amount doubtful",
    "audit t.csv --group team --count doubtful --selected hired",
    f"audit t.csv --group team {DECIDED} --weight doubtful",
    f"audit t.csv --group team {DECIDED} --control doubtful",
    f"audit t.csv --group doubtful {DECIDED} --bands doubtful=2000",
    f"{FIT} --group team --weight doubtful",
    f"{FIT} --group team --bands doubtful=2000",
    f"{FIT} --group doubtful --bands doubtful=2000",
]


def write(mark):
    random = np.random.default_rng(0)
    columns = {
        "team": random.choice(["a", "b"], 200),
        "hired": random.integers(2, size=200),
        "doubtful": [f"{x:,}" for x in random.integers(1_000, 3_000, 200)],
        "years": [f"{x:.1f}".replace(".", mark) for x in 9 * random.random(200)],
    }
    pd.DataFrame(columns).to_csv("t.csv", index=False)


@pytest.mark.parametrize("line", LINES)
def test_it_is_told_of_once_and_refused_where_another_column_belies_it(cli, line):
    write(".")
    told = cli(line)
    assert (told.code, told.err.count("was read with '.' as the decimal mark")) == (0, 1)
    write(",")
    refused = cli(line)
    assert (refused.code, "column 'years' has ',' as its decimal mark" in refused.err) == (2, True)

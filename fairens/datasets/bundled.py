"""The recipes of the datasets that ship with fairens. See data/README.md for their origins."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from fairens.datasets.dataset import Dataset

CensusGroup = Literal["sex", "race", "marital-status", "native-country"]
DEFAULTED = "default-payment-next-month"


def crime(group: str = "racepctblack", leak: bool = False) -> Dataset:
    """Communities and Crime: is violent crime high? `leak` keeps the continuous target."""
    table = _read("crime")
    target = "ViolentCrimesPerPop"
    return Dataset(
        features=table.drop(columns=[group] if leak else [group, target]),
        labels=(table[target] >= 0.5).rename("violent_crime"),
        groups=(table[group] >= 0.5).map({True: "0.5 or more", False: "under 0.5"}),
        outcomes=("low", "high"),
        favourable=False,
    )


def credit() -> Dataset:
    """Credit card default by education, on 20,000 clients."""
    table = _read("credit").query("1 <= EDUCATION <= 4").head(20_000).reset_index(drop=True)
    return Dataset(
        features=table.drop(columns=["EDUCATION", DEFAULTED]),
        labels=table[DEFAULTED] == 1,
        groups=(table["EDUCATION"] >= 3).map({True: "high school or other", False: "university"}),
        favourable=False,
    )


def uci_cc() -> Dataset:
    """Credit card repayment by sex, on all 30,000 clients."""
    table = _read("credit")
    return Dataset(
        features=table.drop(columns=["SEX", DEFAULTED]),
        labels=table[DEFAULTED] == 0,
        groups=table["SEX"].map({1: "male", 2: "female"}),
        outcomes=("1", "0"),
    )


def compas(leak: bool = False) -> Dataset:
    """COMPAS: no violent reoffence in two years, by sex. `leak` keeps the `event` column."""
    table = _read("compas")
    return Dataset(
        features=table.drop(columns=["sex", "two_year_recid", *([] if leak else ["event"])]),
        labels=table["two_year_recid"] == 0,
        groups=table["sex"],
        outcomes=("1", "0"),
    )


def census(group: CensusGroup | Sequence[CensusGroup] = "sex", keep_group: bool = False) -> Dataset:
    """Census income above 50K. Several groups are crossed; `keep_group` makes them features."""
    table = _read("census")
    columns = [group] if isinstance(group, str) else list(group)
    return Dataset(
        features=table.drop(columns=["income", *([] if keep_group else columns)]),
        labels=table["income"] == ">50K",
        groups=table[columns],
        outcomes=("<=50K", ">50K"),
    )


def _read(name: str) -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).parent / "files" / f"{name}.csv.gz")
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))

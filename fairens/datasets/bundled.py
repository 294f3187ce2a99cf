"""The recipes of the built-in datasets. See data/README.md for their origins."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd
lazy import pooch

from fairens.datasets.dataset import Dataset
from fairens.errors import DataUnavailableError, InputError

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


def compas_two_year() -> Dataset:
    """COMPAS: no new offence in two years, by race."""
    table = _read("compas_two_year")
    return Dataset(
        features=table.drop(columns=["race", "two_year_recid"]),
        labels=table["two_year_recid"] == 0,
        groups=table["race"],
        outcomes=("1", "0"),
    )


def german() -> Dataset:
    """Statlog German Credit: a good credit risk, by age."""
    table = _read("german")
    return Dataset(
        features=table.drop(columns=["age", "credit_risk"]),
        labels=table["credit_risk"] == 1,
        groups=(table["age"] <= 25).map({True: "25 or younger", False: "over 25"}),
        outcomes=("2", "1"),
    )


def _read(name: str) -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).parent / "files" / f"{name}.csv.gz")
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


FILE_NAME = "large_exemplar.csv"
URL = (
    "https://raw.githubusercontent.com/williamblanzeisky/SBDG/"
    f"c983d6355b3906cca353293f7ec60a16ac57e8af/Datasets/ExemplarData/{FILE_NAME}"
)
SHA256 = "85848fb334c1255fbb753f958f2f26054c524d8ca7f649061a360d5438af77a6"


def exemplar() -> Dataset:
    """Exemplar: synthetic mortgage decisions, by age. Downloaded on first use."""
    table = pd.read_csv(_find_or_download(), index_col=0)
    return Dataset(
        features=table.drop(columns=["Label", "age"]),
        labels=table["Label"] == 1,
        groups=table["age"],
    )


def _find_or_download() -> Path:
    folder = os.environ.get("FAIRENS_DATA")
    if folder and (supplied := Path(folder) / FILE_NAME).is_file():
        if pooch.file_hash(str(supplied)) != SHA256:
            raise InputError(f"{supplied} has the wrong checksum; download it again from {URL}")
        return supplied
    cache = pooch.os_cache("fairens")
    try:
        downloader = pooch.HTTPDownloader(timeout=5)
        return Path(pooch.retrieve(URL, SHA256, FILE_NAME, cache, downloader=downloader))
    except (OSError, ValueError) as error:
        raise DataUnavailableError(
            f"the exemplar dataset could not be downloaded. Save {URL} in {cache}, "
            "or in a folder named by FAIRENS_DATA"
        ) from error

"""The Exemplar dataset, which is fetched on first use."""

import os
from pathlib import Path

import pandas as pd
import pooch

from fairens.datasets.dataset import Dataset
from fairens.errors import DataUnavailableError, InputError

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

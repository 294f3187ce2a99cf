"""The trials in a results folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from fairens.errors import InputError
from fairens.experiment.config import Config
from fairens.experiment.config_files import bundled_configs, read_config_file
from fairens.experiment.plan import read_config

SPLITS = 50
NEEDED = ["method", "split", "sd", "eo", "error", "accuracy"]


class MissingError(LookupError):
    """Fewer than 50 splits stand behind what was asked for."""


@dataclass
class Evidence:
    folder: Path
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def trials(self, config: str) -> pd.DataFrame:
        if config not in self._tables:
            path = self.folder / config / "trials.csv"
            if not path.is_file():
                raise MissingError(config)
            try:
                table = pd.read_csv(path)
                table[NEEDED[1:]] = table[NEEDED].iloc[:, 1:].astype(float)
            except (OSError, ValueError, KeyError) as error:
                raise InputError(f"{path} is not a table of trials; run {config} again") from error
            self._tables[config] = table
        return self._tables[config]

    def values(self, config: str, method: str, metric: str, **point: Any) -> pd.Series:
        """One row's metric, by split."""
        table = self.trials(config)
        wanted = {"method": method, **point}
        if not {metric, *wanted} <= set(table):
            raise MissingError(config)
        rows = table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)]
        if len(rows) < SPLITS or rows["split"].duplicated().any() or rows[metric].isna().all():
            raise MissingError(config)
        return rows.set_index("split")[metric]


def bundled(name: str) -> Config:
    return read_config(read_config_file(bundled_configs()[name]))


def recorded(name: str) -> pd.DataFrame:
    """One of `verify`'s own tables, as it stood when the reference results were made."""
    return read_texts(Path(__file__).parent / "recorded" / f"{name}.csv")


def read_texts(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)

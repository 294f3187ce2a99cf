"""The trials in a results folder, as arrays of [reading, split]."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from fairens.errors import InputError
from fairens.experiment.config.schema import Config, bundled_configs, read_config, read_config_file
from fairens.fairness.groups import Floats
from fairens.reproduction.choices import CHOICE_NAMES, CHOICES, readings

# How many splits each kind of table must have before anything is said of it.
SPLITS, READING_SPLITS = 50, 5
# Each swept parameter, with the ending of its config's name.
SWEEPS = {"n_estimators": "m", "n_neighbors": "k", "threshold": "r", "lam": "lam"}
MEASURES = ["sd", "eo", "error"]
RECORDED = Path(__file__).parent / "recorded"


class MissingError(LookupError):
    """Too few splits stand behind what was asked for. The argument names the table."""


class Trials(Protocol):
    """One experiment's results, under one reading or many."""

    @property
    def experiment(self) -> str: ...

    def values(self, method: str, metric: str, **point: Any) -> Floats:
        """[reading, split], at the paper's settings or at one point of a sweep."""

    def swept(self, method: str, parameter: str) -> list[Any]:
        """The values that the parameter was given, from the least."""


@dataclass
class TrialTables:
    folder: Path
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    _grids: dict[str, ManyReadings] = field(default_factory=dict)

    def ours(self, experiment: str) -> Runs:
        return Runs(self, experiment)

    def readings(self, experiment: str) -> ManyReadings:
        return self._grid(experiment, "readings", list(CHOICES[experiment]), READING_SPLITS)

    def scores(self, experiment: str) -> ManyReadings:
        """The literal update. Reading 0 is its decisions, and reading 1 its unrounded sums."""
        return self._grid(experiment, "scores", ["scoring"], SPLITS)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            path = self.folder / name / "trials.csv"
            if not path.is_file():
                raise MissingError(name)
            try:
                table = pd.read_csv(path, dtype=dict.fromkeys(CHOICE_NAMES, str))
                table = table.astype(
                    {"method": object, "split": int} | dict.fromkeys(MEASURES, float)
                )
            except (OSError, ValueError, KeyError) as error:
                raise InputError(f"{path} is not a table of trials; run it again") from error
            self._tables[name] = table.assign(accuracy=1 - table["error"])
        return self._tables[name]

    def _grid(self, experiment: str, study: str, choices: list[str], splits: int) -> ManyReadings:
        name = f"{experiment}_{study}"
        if name not in self._grids:
            table = self.table(name)
            done = set(table["split"])
            if done != set(range(max(splits, len(done)))) or not set(choices) <= set(table):
                raise MissingError(name)
            self._grids[name] = ManyReadings(
                experiment, table, pd.DataFrame(readings(experiment, choices))
            )
        return self._grids[name]


@dataclass(frozen=True)
class Runs:
    """Our one reading: a main config, and its sweeps."""

    evidence: TrialTables
    experiment: str

    def values(self, method: str, metric: str, **point: Any) -> Floats:
        name = "_".join([self.experiment, *(SWEEPS[parameter] for parameter in point)])
        table, wanted = self.evidence.table(name), {"method": method, **point}
        if not {metric, *wanted} <= set(table):
            raise MissingError(name)
        rows = np.all([table[key].to_numpy() == value for key, value in wanted.items()], axis=0)
        splits, values = table["split"].to_numpy()[rows], table[metric].to_numpy(float)[rows]
        # A run of more splits is cut to the first 50, so that any two tables can be paired.
        first = np.argsort(splits)[:SPLITS]
        if not np.array_equal(splits[first], range(SPLITS)) or np.isnan(values).all():
            raise MissingError(name)
        return values[None, first]

    def swept(self, method: str, parameter: str) -> list[Any]:
        entries = bundled(f"{self.experiment}_{SWEEPS[parameter]}").methods
        return next(entry.grid[parameter] for entry in entries if entry.label == method)


class ManyReadings:
    """Many readings. A trial with a blank choice stands for every option of that choice."""

    def __init__(self, experiment: str, table: pd.DataFrame, readings: pd.DataFrame) -> None:
        self.experiment, self.readings = experiment, readings
        self._table = table.reindex(columns=[*dict.fromkeys([*table, *SWEEPS])])
        self._splits = table["split"].nunique()
        self._lines = cache(self._find_lines)

    def values(self, method: str, metric: str, **point: Any) -> Floats:
        """NaN for a reading under which this point was not run."""
        column = np.append(self._table[metric].to_numpy(float), np.nan)
        return column[self._lines(method, **point)]

    def swept(self, method: str, parameter: str) -> list[Any]:
        values = self._table.loc[self._table["method"] == method, parameter].dropna()
        return sorted(values.unique().tolist())

    def _find_lines(self, method: str, **point: Any) -> Any:
        """[reading, split]: the line of the table that holds each trial, or −1."""
        table = self._table[self._table["method"] == method]
        for name in SWEEPS:
            table = table[table[name] == point[name] if name in point else table[name].isna()]
        lines = np.full((len(self.readings), self._splits), -1)
        stated = table[list(self.readings)].notna()
        for _, pattern in stated.drop_duplicates().iterrows():
            choices = list(pattern.index[pattern])
            own = table.loc[(stated == pattern).all(axis=1), [*choices, "split"]]
            pairs = own.reset_index(names="line").merge(self.readings.reset_index(), on=choices)
            lines[pairs["index"], pairs["split"]] = pairs["line"]
        return lines


@cache
def bundled(name: str) -> Config:
    return read_config(read_config_file(bundled_configs()[name]))


def configs_of(experiment: str) -> dict[str, str]:
    """The text of an experiment's main config and of its sweeps."""
    paths, names = bundled_configs(), [experiment, *(f"{experiment}_{s}" for s in SWEEPS.values())]
    return {name: paths[name].read_text("utf-8") for name in names if name in paths}


@cache
def recorded(name: str) -> pd.DataFrame:
    """One of `verify`'s own tables, as it stood when the reference results were made."""
    return read_table(RECORDED / f"{name}.csv")


def found_or_recorded(
    name: str, key: str, parts: Iterable[str], find: Callable[[str], pd.DataFrame]
) -> pd.DataFrame:
    """A table, part by part. A part whose trials are not here has its recorded lines."""
    tables = []
    for part in parts:
        try:
            tables.append(find(part).assign(source="this run"))
        except MissingError:
            earlier = recorded(name)
            tables.append(earlier[earlier[key] == part].assign(source="recorded"))
    return pd.concat(tables, ignore_index=True)


def read_table(path: Path) -> pd.DataFrame:
    """A published value stays text, so that it keeps the paper's digits. Blank text is empty."""
    table = pd.read_csv(path, dtype={"table": str, "value": str, "spread": str})
    words = table.select_dtypes(exclude=["number", "bool"])
    return table.fillna(dict.fromkeys(words, ""))

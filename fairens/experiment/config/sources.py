"""Loading what a config's `dataset` or `datasets` names."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairens.datasets.dataset import Dataset, call_loader
from fairens.datasets.user_table import load_table, read_test_table
from fairens.errors import DataUnavailableError, InputError
from fairens.experiment.config.located_yaml import Located, Place
from fairens.experiment.config.rows import as_text
from fairens.experiment.config.schema import Config, TableKeys, validated
from fairens.experiment.method_spec import UserCode
from fairens.fairness.groups import Indices
from fairens.files import table_name
from fairens.parameters import check_argument
from fairens.plugins import DATASETS
from fairens.spelling import as_key, spelled_by
from fairens.tables.column import Column
from fairens.tables.formats.reading import read_table
from fairens.tables.options import TableSource


@dataclass(frozen=True)
class Loaded:
    """A dataset, with what a user's table adds to it."""

    dataset: Dataset
    columns: tuple[Column, ...] = ()  # how each feature was read
    files: list[Path] = field(default_factory=list)
    positions: Indices | None = None  # each row's place in its table, before any was left out


def dataset_entries(config: Config, located: Located) -> Iterator[tuple[str, dict, Place]]:
    """Each dataset's title, its keys and their place in the config."""
    several = config.datasets
    if several is None:
        yield _title(config.dataset or {}), config.dataset or {}, ("dataset",)
        return
    titles = set()
    for key, entry in several.items() if isinstance(several, dict) else enumerate(several):
        place, entry = ("datasets", key), {"name": entry} if isinstance(entry, str) else entry
        if not isinstance(entry, dict):
            raise located.mistake(place, "a dataset is a loader's name, or a mapping")
        title = key if isinstance(key, str) else _title(entry)
        if title in titles:
            advice = "write `datasets` as a mapping, with a title for each"
            raise located.mistake(place, f"two datasets are called {title!r}; {advice}")
        titles.add(title)
        yield title, entry, place


def load_entry(
    entry: dict, located: Located, place: Place, folder: Path, user_code: UserCode
) -> Loaded:
    if "name" in entry:
        return Loaded(_load_named(dict(entry), located, place, user_code))
    with spelled_by(as_key):
        return _load_file(entry, located, place, folder)


def _load_file(entry: dict, located: Located, place: Place, folder: Path) -> Loaded:
    keys = validated(TableKeys, entry, located, place)
    stated = {name: getattr(keys, name) for name in keys.model_fields_set}
    train, test = stated.pop("path"), stated.pop("test", None)
    if isinstance(train, str | int):
        train = folder / Path(str(train)).expanduser()
    elif not hasattr(train, "columns"):
        raise located.mistake((*place, "path"), "path: it should be a file's path")
    try:
        source = TableSource(train if isinstance(train, Path) else Path("the table"), **stated)
    except InputError as error:
        raise located.mistake(place, str(error)) from None

    table, test = read_table(train, source), test and folder / Path(test).expanduser()
    test_table = read_test_table(test, source) if test else None
    dataset, columns = load_table(source, table, test=test_table)
    lines = dataset.features.index
    positions = table.frame.index.get_indexer(lines)
    if test_table is not None:
        positions = np.maximum(positions, test_table.frame.index.get_indexer(lines))
    files = [file for file in (train, test) if isinstance(file, Path)]
    return Loaded(dataset, columns, files, positions)


def _load_named(
    options: dict[str, Any], located: Located, place: Place, user_code: UserCode
) -> Dataset:
    key = "name"
    name = str(options.pop(key))
    try:
        loader = DATASETS.find(name, user_code.datasets)
        for key, value in options.items():
            check_argument(loader, key, value)
        return call_loader(loader, name, options)
    except DataUnavailableError:
        raise
    except ValueError as error:
        raise located.mistake((*place, key), str(error)) from None


def _title(entry: dict[str, Any]) -> str:
    if "name" not in entry:
        return table_name(Path(path)) if isinstance(path := entry.get("path"), str) else "table"
    options = ", ".join(f"{key}={as_text(value)}" for key, value in entry.items() if key != "name")
    return f"{entry['name']} ({options})" if options else str(entry["name"])

"""A checked config as an experiment: its data, its protocol and the rows of its table."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from fairens.datasets.catalogue import load_dataset
from fairens.datasets.dataset import Dataset
from fairens.datasets.user_table import load_table
from fairens.errors import DataUnavailableError, unknown
from fairens.experiment.config import MAX_SPLITS, Config, Entry, TableFile, UnknownKeyError
from fairens.experiment.located_yaml import Located, Place
from fairens.experiment.setting import Setting, points
from fairens.experiment.splits import Protocol, part_sizes
from fairens.parameters import check_argument, reason
from fairens.plugins import DATASETS, METHODS
from fairens.tables import Column

CONSTANT = "Constant"
MAX_POINTS = 10_000

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True, eq=False)
class Row:
    """One line of the summary: a method at one point of its grid."""

    label: str
    point: dict[str, Any]
    setting: Setting
    ours: bool = False

    @property
    def name(self) -> str:
        point = ", ".join(f"{name}={show(value)}" for name, value in self.point.items())
        return f"{self.label} ({point})" if point else self.label

    @property
    def is_reference(self) -> bool:
        """A yardstick for the others, not a method that one could choose."""
        return self.setting.method in ("constant", "labels")


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    config: Config
    dataset: Dataset
    columns: tuple[Column, ...]  # how a user's table was read
    protocol: Protocol
    splits: int
    rows: list[Row]
    inputs: list[Path]


def make_plan(
    located: Located,
    name: str,
    file: Path | None,
    splits: int | None = None,
    loaded: tuple[Dataset, tuple[Column, ...]] | None = None,
) -> Plan:
    """Check all that can be checked before training; load the data unless it is `loaded`."""
    config = read_config(located)
    rows = list(_rows(config, located))
    if splits is not None and not 1 <= splits <= MAX_SPLITS:
        raise located.mistake_on(None, f"--splits takes a number from 1 to {MAX_SPLITS:,}")

    inputs = [file] if file else []
    own_table = "name" not in config.dataset
    if own_table:
        table = _validated(TableFile, config.dataset, located, ("dataset",))
        source = table.source(file.parent if file else Path())
        dataset, columns = loaded or load_table(source)
        inputs.append(source.path)
    else:
        dataset, columns = _load_named(config.dataset, located), ()

    parts = config.splits
    train, validation, test = part_sizes(len(dataset.labels), parts.test, parts.validation)
    if train < 2 or not test or (parts.validation and not validation):
        sizes = f"{max(train, 0)} training, {validation} validation and {test} test rows"
        raise located.mistake(["splits"], f"these shares give {sizes}")
    protocol = Protocol(
        seed=config.seed,
        test=parts.test,
        validation=parts.validation,
        stratify=own_table if parts.stratify is None else parts.stratify,
        onehot=config.encoding == "onehot" if config.encoding else own_table,
        standardise=config.standardise,
    )
    return Plan(name, config, dataset, columns, protocol, splits or parts.count, rows, inputs)


def read_config(located: Located) -> Config:
    """Validate the config, once its short forms are written out."""
    data = located.data
    if not isinstance(data, dict):
        raise located.mistake((), "a config is a mapping with `dataset` and `methods`")
    data = dict(data)
    if isinstance(data.get("dataset"), str):
        data["dataset"] = {"name": data["dataset"]}
    if "methods" not in data:
        for key in sorted(data.keys() - {*Config.model_fields, *Entry.model_fields}):
            valid = [*Config.model_fields, *Entry.model_fields]
            raise located.mistake([key], unknown("key", key, valid))
        if entry := {key: data.pop(key) for key in Entry.model_fields if key in data}:
            data["methods"] = [entry]
            located.lines |= {("methods", 0, *at): line for at, line in located.lines.items()}
    elif stray := next((key for key in Entry.model_fields if key in data), None):
        raise located.mistake([stray], f"{stray!r} belongs in an entry under `methods`")
    if isinstance(data.get("methods"), list):
        entries = data["methods"]
        data["methods"] = [{"method": each} if isinstance(each, str) else each for each in entries]
    return _validated(Config, data, located, ())


def show(value: Any) -> str:
    """A parameter's value, as it appears in tables."""
    if isinstance(value, list):
        return "+".join(map(show, value)) or "none"
    if isinstance(value, dict):
        return " ".join(f"{key}={show(each)}" for key, each in value.items())
    return str(value)


def _validated(model: type[Model], data: Any, located: Located, within: Place) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
    place, cause = (*within, *problem["loc"]), problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKeyError):
        raise located.mistake((*place, cause.key), str(cause))
    key = next(part for part in reversed(place) if str(part).isidentifier())
    if problem["type"] == "missing":
        raise located.mistake(place, f"{key!r} is missing")
    raise located.mistake(place, f"{key}: {reason(problem)}")


def _load_named(options: dict[str, Any], located: Located) -> Dataset:
    options, key = dict(options), "name"
    name = str(options.pop(key))
    try:
        loader = DATASETS.load(name)
        for key, value in options.items():
            check_argument(loader, key, value)
        return load_dataset(name, **options)
    except DataUnavailableError:
        raise
    except ValueError as error:
        raise located.mistake(["dataset", key], str(error)) from None


def _rows(config: Config, located: Located) -> Iterator[Row]:
    if all(entry.method != "constant" for entry in config.methods):
        labels = {CONSTANT}
        yield Row(CONSTANT, {}, Setting("constant"))
    else:
        labels = set()
    fits = 0
    for at, entry in enumerate(config.methods):
        place = ("methods", at)
        fits += prod(map(len, [*entry.grid.values(), *entry.tune.values()]))
        if fits > MAX_POINTS:
            limit = f"a config may hold at most {MAX_POINTS:,} grid and tuning points"
            raise located.mistake((*place, "grid"), f"{limit}, and this one has {fits:,}")
        if entry.tune and not config.splits.validation:
            advice = "set `validation` under `splits`, for example to 0.1"
            raise located.mistake((*place, "tune"), f"tune needs validation rows; {advice}")
        _check_entry(entry, located, place)

        label = entry.label or (CONSTANT if entry.method == "constant" else entry.method)
        if label in labels:
            raise located.mistake((*place, "label"), f"two rows have the label {label!r}")
        labels.add(label)
        for point in points(entry.grid):
            setting = Setting(entry.method, entry.params | point, entry.tune)
            yield Row(label, point, setting, entry.ours)


def _check_entry(entry: Entry, located: Located, place: Place) -> None:
    here: Place = ("method",)
    try:
        METHODS.load(entry.method)
        named = set()
        sections = {"params": {k: [v] for k, v in entry.params.items()}}
        for section, choices in (sections | {"grid": entry.grid, "tune": entry.tune}).items():
            for name, values in choices.items():
                here = (section, name)
                if name in named:
                    raise ValueError(f"{name!r} may stand in only one of params, grid and tune")
                named.add(name)
                for value in values:
                    Setting(entry.method, {name: value}).argument(name)
                if len(set(map(show, values))) < len(values):
                    raise ValueError(f"{name} lists a value twice")
        here = ()
        firsts = {name: values[0] for name, values in (entry.grid | entry.tune).items()}
        Setting(entry.method, entry.params | firsts).build()
    except Exception as error:  # a plugin's constructor may raise anything
        raise located.mistake((*place, *here), str(error)) from None

"""A checked config as experiments, one for each dataset: its data, its protocol and its rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fairens.datasets.dataset import Dataset
from fairens.errors import DataUnavailableError, InputError, unknown
from fairens.experiment.config.located_yaml import Located
from fairens.experiment.config.rows import SummaryRow, rows_of
from fairens.experiment.config.schema import MAX_SPLITS, Config, read_config
from fairens.experiment.config.sources import Loaded, dataset_entries, load_entry
from fairens.experiment.method_spec import UserCode
from fairens.experiment.splits import SplitSettings
from fairens.fairness.groups import Indices
from fairens.metrics import METRICS as BUILT_IN_METRICS
from fairens.parameters import takes
from fairens.plugins import METRICS
from fairens.spelling import option
from fairens.tables.column import Column


@dataclass(frozen=True, eq=False)
class Plan:
    """The experiment on one dataset."""

    name: str
    config: Config
    dataset: Dataset
    columns: tuple[Column, ...]  # how a user's table was read
    splitting: SplitSettings
    splits: int
    rows: list[SummaryRow]
    inputs: list[Path]
    positions: Indices  # each row's place in the table that it came from
    metrics: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # the user's own

    @property
    def fixed_test(self) -> bool:
        return self.dataset.held_out is not None

    @property
    def overlap(self) -> float:
        """NaN for a fixed test set: splits that test the same rows say nothing of other rows."""
        return np.nan if self.fixed_test else self.config.splits.overlap

    @cached_property
    def test_rows(self) -> list[Indices]:
        return [self.splitting.split(self.dataset, index).test for index in range(self.splits)]


@dataclass(frozen=True, eq=False)
class Study:
    """All of a config's experiments. They share their rows."""

    name: str
    config: Config
    plans: list[Plan]
    left_out: list[str]  # why, for each dataset that could not be had
    across_datasets: bool  # whether the tables have a `dataset` column


def make_study(
    located: Located,
    name: str,
    file: Path | None,
    splits: int | None = None,
    *,
    user_code: UserCode | None = None,
    more_methods: tuple[Any, ...] = (),
    skip_unavailable: bool = False,
    loaded: Loaded | None = None,
) -> Study:
    """Check all that can be checked before training, and load the data."""
    config, user_code = read_config(located, more_methods), user_code or UserCode()
    rows, metrics = list(rows_of(config, located, user_code)), _metrics(config, located, user_code)
    labels = list(dict.fromkeys(row.label for row in rows if not row.is_reference))
    if config.reference not in (None, *labels):
        raise located.mistake(["reference"], unknown("method's label", config.reference, labels))
    if splits is not None and not 1 <= splits <= MAX_SPLITS:
        raise InputError(f"{option('splits')} takes a number from 1 to {MAX_SPLITS:,}")

    study = Study(name, config, [], [], bool(config.datasets or config.leaderboard))
    for title, entry, place in list(dataset_entries(config, located)):
        try:
            data = loaded or load_entry(
                entry, located, place, file.parent if file else Path(), user_code
            )
        except DataUnavailableError as error:
            if not skip_unavailable:
                raise
            what = f"{title} from {name}" if config.datasets else name
            study.left_out.append(f"Left out {what}: {error}")
            continue
        if not data.dataset.all_groups.certain:
            _check_for_inferred_groups(rows, metrics)
        for row in rows if data.dataset.monotone else ():
            row.spec.check_for_monotone()
        splitting = _splitting(config, data, located, own_table="name" not in entry)
        count = config.splits.count
        if "count" not in config.splits.model_fields_set:
            count = (splitting.folds or count) if data.dataset.held_out is None else 1
        everyone = np.arange(len(data.dataset.labels))
        plan = Plan(
            name=title if study.across_datasets else name,
            config=config,
            dataset=_checked(data.dataset, splitting, located),
            columns=data.columns,
            splitting=splitting,
            splits=splits or count,
            rows=rows,
            inputs=[*([file] if file else []), *data.files],
            positions=everyone if data.positions is None else data.positions,
            metrics=metrics,
        )
        study.plans.append(plan)
    return study


def _check_for_inferred_groups(rows: list[SummaryRow], metrics: Mapping[str, Any]) -> None:
    for row in rows:
        row.spec.check_for_inferred_groups()
    for name, metric in metrics.items():
        if takes(metric, "sensitive_features"):
            raise InputError(
                f"the metric {name!r} needs each row's group, so it cannot take "
                f"{option('group_probability')}"
            )


def _splitting(config: Config, data: Loaded, located: Located, own_table: bool) -> SplitSettings:
    parts, fixed_test = config.splits, data.dataset.held_out is not None
    if fixed_test and not config.datasets and {"test", "folds"} & parts.model_fields_set:
        raise located.mistake(["splits"], "the dataset has a test table; drop `test` and `folds`")
    return SplitSettings(
        seed=config.seed,
        test=parts.test,
        validation=parts.validation,
        stratify=own_table if parts.stratify is None else parts.stratify,
        onehot=config.encoding != "ordinal",
        standardise=config.standardise,
        folds=parts.folds,
    )


def _checked(dataset: Dataset, splitting: SplitSettings, located: Located) -> Dataset:
    """Refuse splits that leave a part empty, and tell of rows that no part can have."""
    train, validation, test = map(len, splitting.split(dataset, 0))
    if train < 2 or not test or (splitting.validation and not validation):
        sizes = f"{train} training, {validation} validation and {test} test rows"
        raise located.mistake(["splits"], f"these shares give {sizes}")
    if unused := len(dataset.labels) - train - validation - test:
        notice = f"{unused:,} training rows are left out, as the test table has the same people."
        return replace(dataset, notices=(*dataset.notices, notice))
    return dataset


def _metrics(
    config: Config, located: Located, user_code: UserCode
) -> dict[str, Callable[..., Any]]:
    """Those of the plugin files, and the installed ones that the config names."""
    metrics = dict(user_code.metrics)
    for name in config.metrics:
        try:
            if name in user_code.metrics or name not in BUILT_IN_METRICS:  # those are always there
                metrics[name] = METRICS.find(name, user_code.metrics)
        except InputError as error:
            raise located.mistake(["metrics"], str(error)) from None
    if taken := metrics.keys() & {*BUILT_IN_METRICS, "method", "split", "dataset", "flips"}:
        raise InputError(f"the tables already have a column {min(taken)!r}; rename your metric")
    return metrics

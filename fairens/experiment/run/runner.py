"""Running a plan: every row on every split, less what the store already has."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from loky import cpu_count

from fairens.errors import InputError
from fairens.experiment.config.rows import SummaryRow
from fairens.experiment.fingerprint import digest, environment, installed_versions
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.plan import Plan
from fairens.experiment.run.cluster import Cluster
from fairens.experiment.run.store import Store
from fairens.experiment.run.trial import Record, Task, TrialResult, describe, kept_predictions
from fairens.experiment.run.workers import Processes, Workers
from fairens.parameters import parameters_of, takes
from fairens.plugins import METHODS
from fairens.spelling import current_speller, option

Progress = Callable[[str, int, int], None]  # the experiment, trials done, trials to do


@dataclass
class PlanRun:
    """What came of a plan, by row and split."""

    records: dict[tuple[SummaryRow, int], Record] = field(default_factory=dict)
    failures: dict[tuple[SummaryRow, int], str] = field(default_factory=dict)
    warnings: set[str] = field(default_factory=set)
    computed: int = 0


def open_workers(jobs: int | None = None, scheduler: str | None = None) -> Workers:
    """An executor, for a `with` block."""
    if jobs is not None and jobs < 1:
        raise InputError(f"{option('jobs')} takes a number from 1 up, not {jobs}")
    if scheduler:
        return Cluster(scheduler)
    jobs = min(jobs or cpu_count(), 4 * cpu_count())
    return Processes(jobs) if jobs > 1 else Workers()


def run_plan(plan: Plan, workers: Workers, store: Store, progress: Progress | None) -> PlanRun:
    keys, keep = trial_keys(plan), plan.config.keep_predictions or bool(plan.metrics)
    stored = store.get(keys.values())
    records = {key: record for key, record in stored.items() if _suffices(record, keep)}
    trials, failures = PlanRun(), {}

    pending: dict[int, dict[str, SummaryRow]] = {}
    for (row, split), key in keys.items():
        if key not in records:
            pending.setdefault(split, {})[key] = row
    total = sum(map(len, pending.values()))
    if progress and total:
        progress(plan.name, 0, total)

    tasks = {
        Task(plan.dataset, plan.splitting, split, [r.spec for r in rows.values()], keep): rows
        for split, rows in _shared_out(pending, workers.jobs)
    }
    for rows, results in _finished(tasks, workers):
        finished = dict(zip(rows, results, strict=True))
        passed = {key: result.record for key, result in finished.items() if result.record}
        store.put({key: record for key, record in passed.items() if _is_storable(rows[key].spec)})
        records |= passed
        for key, result in finished.items():
            failures[key] = result.failure
            trials.warnings |= {f"{rows[key].label}: {line}" for line in result.warnings}
        trials.computed += len(results)
        if progress:
            progress(plan.name, trials.computed, total)

    for (row, split), key in keys.items():
        if key not in records:
            trials.failures[row, split] = failures[key]
            continue
        try:
            trials.records[row, split] = measure_extra(plan, split, records[key])
        except ValueError as error:
            trials.failures[row, split] = str(error)
    return trials


def _finished(
    tasks: dict[Task, dict[str, SummaryRow]], workers: Workers
) -> Iterator[tuple[dict[str, SummaryRow], list[TrialResult]]]:
    """Each task's rows and results. Those of a worker that died are tried once more, one by one."""
    again: dict[Task, dict[str, SummaryRow]] = {}
    for task, results in workers.run(list(tasks)):
        if any(result.died for result in results):
            again |= {replace(task, specs=[r.spec]): {key: r} for key, r in tasks[task].items()}
        else:
            yield tasks[task], results
    yield from ((again[task], results) for task, results in workers.run(list(again)))


def _suffices(stored: Record, keep_predictions: bool) -> bool:
    """A shortfall names options, so one in another interface's words is computed again."""
    readable = not stored["shortfall"] or stored["speller"] == current_speller().__name__
    return readable and ("predictions" in stored or not keep_predictions)


def _shared_out(
    pending: dict[int, dict[str, SummaryRow]], jobs: int
) -> Iterator[tuple[int, dict[str, SummaryRow]]]:
    """A task for each split, but two for those of a last round that would leave workers idle.

    The methods that share a neighbour search stay together.
    """
    whole = len(pending) // jobs * jobs or len(pending)
    for place, (split, rows) in enumerate(pending.items()):
        parts: dict[bool, dict[str, SummaryRow]] = {}
        for key, row in rows.items():
            apart = False
            with suppress(Exception):  # a method that cannot be built fails in its own trial
                apart = place >= whole and bool(row.spec.traits.shared_neighbors)
            parts.setdefault(apart, {})[key] = row
        yield from ((split, part) for part in parts.values())


def trial_keys(plan: Plan) -> dict[tuple[SummaryRow, int], str]:
    """A digest, for each trial, of all that its result depends on."""
    shared = plan.dataset.checksum, plan.dataset.all_groups.attribute, asdict(plan.splitting)
    by_row = {row: digest(shared, _identity(row.spec)) for row in plan.rows}
    return {(row, at): f"{by_row[row]}-{at}" for row, at in product(plan.rows, range(plan.splits))}


def _identity(spec: MethodSpec) -> list[object]:
    tune = list(spec.tune.items())  # its order settles ties
    own = {name: method.code for name, method in spec.user_methods.items()}
    names = spec.installed_names()
    built_in = all(METHODS.entries[name].module.startswith("fairens.") for name in names)
    libraries = {} if built_in else installed_versions()
    select = spec.select and asdict(spec.select)
    return [spec.method, spec.params, tune, select, own, environment(names), libraries]


def _is_storable(spec: MethodSpec) -> bool:
    """Nothing shows whether the code behind an object from Python has changed."""
    return all(method.code for method in spec.user_methods.values())


def measure_extra(plan: Plan, split: int, record: Record) -> Record:
    """The record, with a value for each of the plan's own metrics."""
    if not plan.metrics:
        return record
    dataset, rows = plan.dataset, plan.test_rows[split]
    predictions, scores = kept_predictions(record)
    values = {}
    for name, metric in plan.metrics.items():
        offered: dict[str, Any] = {
            "y_pred": predictions.astype(int),
            "y_score": scores.copy(),
            "sensitive_features": dataset.counted_groups.codes[rows],
            "sample_weight": None if dataset.weights is None else np.asarray(dataset.weights)[rows],
        }
        second = "y_score" if list(parameters_of(metric))[1:2] == ["y_score"] else "y_pred"
        if takes(metric, "y_score") and np.isnan(scores).all():
            values[name] = np.nan  # the method gives no scores
            continue
        given = offered.pop(second)
        asked = {key: value for key, value in offered.items() if takes(metric, key)}
        # Groups too small to count enter no gap, here as in the built-in metrics.
        kept = dataset.counted_groups.counted[rows] if "sensitive_features" in asked else ...
        asked = {key: None if value is None else value[kept] for key, value in asked.items()}
        try:
            values[name] = float(
                metric(dataset.positive[rows].astype(int)[kept], given[kept], **asked)
            )
        except Exception as error:
            raise ValueError(f"the metric {name!r} raised {describe(error)}") from error
    return record | {"metrics": record["metrics"] | values}

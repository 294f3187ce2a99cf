"""Running a plan: every row on every split, less what the store already has."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import product

from loky import cpu_count

from fairens.errors import InputError
from fairens.experiment.cluster import Cluster
from fairens.experiment.fingerprint import digest, environment
from fairens.experiment.plan import Plan, Row
from fairens.experiment.setting import Setting
from fairens.experiment.store import Store
from fairens.experiment.trial import Record
from fairens.experiment.workers import Processes, Workers

Progress = Callable[[str, int, int], None]  # the experiment, trials done, trials to do


@dataclass
class Trials:
    """What came of a plan, by row and split."""

    records: dict[tuple[Row, int], Record] = field(default_factory=dict)
    failures: dict[tuple[Row, int], str] = field(default_factory=dict)
    warnings: set[str] = field(default_factory=set)
    computed: int = 0


@contextmanager
def open_workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs takes a number from 1 up, not {jobs}")
    jobs = min(jobs or cpu_count(), 4 * cpu_count())
    local = Processes(jobs) if jobs > 1 else Workers()
    with closing(Cluster(scheduler) if scheduler else local) as workers:
        yield workers


def run_plan(plan: Plan, workers: Workers, store: Store, progress: Progress | None) -> Trials:
    keys = trial_keys(plan)
    records, failures = store.get(keys.values()), {}
    trials = Trials()

    pending: dict[int, dict[str, Row]] = {}
    for (row, split), key in keys.items():
        if key not in records:
            pending.setdefault(split, {})[key] = row
    total = sum(map(len, pending.values()))
    if progress and total:
        progress(plan.name, 0, total)

    work = {split: [row.setting for row in rows.values()] for split, rows in pending.items()}
    for split, outcomes in workers.run(plan.dataset, plan.protocol, work):
        finished = dict(zip(pending[split], outcomes, strict=True))
        passed = {key: each.record for key, each in finished.items() if each.record}
        store.put(passed)
        records |= passed
        for key, outcome in finished.items():
            failures[key] = outcome.failure
            trials.warnings |= {f"{pending[split][key].label}: {w}" for w in outcome.warnings}
        trials.computed += len(outcomes)
        if progress:
            progress(plan.name, trials.computed, total)

    for trial, key in keys.items():
        if key in records:
            trials.records[trial] = records[key]
        else:
            trials.failures[trial] = failures[key]
    return trials


def trial_keys(plan: Plan) -> dict[tuple[Row, int], str]:
    """A digest, for each trial, of all that its result depends on."""
    shared = plan.dataset.checksum, asdict(plan.protocol)
    by_row = {row: digest(shared, _identity(row.setting)) for row in plan.rows}
    return {(row, at): f"{by_row[row]}-{at}" for row, at in product(plan.rows, range(plan.splits))}


def _identity(setting: Setting) -> list[object]:
    # The order of `tune` settles ties, so it is kept as a list.
    tune = list(setting.tune.items())
    return [setting.method, setting.params, tune, environment(setting.method_names())]

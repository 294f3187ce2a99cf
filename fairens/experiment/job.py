"""Running configs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairens.document.blocks import Document, Picture
from fairens.errors import InputError
from fairens.experiment.config.located_yaml import Located
from fairens.experiment.config.objects import with_names
from fairens.experiment.config.plugin_files import plugin_files
from fairens.experiment.config.schema import find_config, read_config_file
from fairens.experiment.method_spec import UserCode
from fairens.experiment.plan import Study, make_study
from fairens.experiment.report.across_datasets import study_report
from fairens.experiment.report.folder import OUTPUTS, stored_figures, write_folder
from fairens.experiment.report.summary import run_report
from fairens.experiment.results import Results
from fairens.experiment.run.runner import Progress, open_workers, run_plan
from fairens.experiment.run.store import Store
from fairens.experiment.run.workers import Workers
from fairens.files import refuse_overwriting

ConfigSource = str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class Changes:
    """What a caller may lay over a config."""

    splits: int | None = None
    user_code: UserCode = field(default_factory=UserCode)
    methods: tuple[Any, ...] = ()
    pdf: bool = False
    skip_unavailable: bool = False


def _report(results: Results, pictures: list[Picture]) -> Document:
    return (study_report if results.study.across_datasets else run_report)(results, pictures)


@dataclass(frozen=True)
class Job:
    """One experiment or several, and how the results are presented in `out / study.name`."""

    study: Study
    out: Path
    report: Callable[[Results, list[Picture]], Document] = _report
    figure_options: Mapping[str, Any] = field(default_factory=dict)
    extra_files: Mapping[str, str] = field(default_factory=dict)

    @property
    def page(self) -> Path:
        return self.out / self.study.name / "report.html"

    def compute(self, workers: Workers, store: Store, progress: Progress | None = None) -> Results:
        runs = [run_plan(plan, workers, store, progress) for plan in self.study.plans]
        return Results(self.study, runs)

    def open_store(self) -> Store:
        """Refuses a folder that cannot be written, or whose files would replace an input."""
        outputs = [self.page.parent / name for name in (*OUTPUTS, *self.extra_files)]
        inputs = [path for plan in self.study.plans for path in plan.inputs]
        refuse_overwriting([self.out, *outputs], inputs)
        return Store(self.out)

    def run(
        self, workers: Workers, store: Store, progress: Progress | None = None
    ) -> tuple[Results, Document]:
        results = self.compute(workers, store, progress)
        pictures = stored_figures(results, store, self.figure_options)
        document = self.report(results, pictures)
        write_folder(self.page.parent, results, document, pictures, self.extra_files)
        return results, document


def run(
    config: ConfigSource,
    *,
    out: str | Path | None = None,
    splits: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    plugin: str | Path | Sequence[str | Path] = (),
    method: Any = (),
    pdf: bool = False,
) -> Results:
    """Run every method of a config on the same splits of each of its datasets.

    Parameters
    ----------
    config : str, Path or mapping
        A YAML file, a bundled config's name, or a config's keys. In a mapping, an estimator may
        stand for a method, a `Dataset` for a dataset, a DataFrame for a table's `path`, and a
        function for a metric.
    out : str or Path, optional
        A folder. Only with one are files written and finished trials reused.
    splits : int, optional
        The number of splits, in place of the config's.
    jobs : int, optional
        The number of processes; one for each core by default.
    scheduler : str, optional
        The address of a Dask scheduler, which then runs the trials.
    plugin : path or list of paths, optional
        Python files with methods, datasets and metrics of your own.
    method : name, estimator, entry or a list of them, optional
        Methods to add to the config's.
    pdf : bool, default=False
        Write each figure as PDF too.

    Returns
    -------
    Results
        The tables as DataFrames. Failed trials raise nothing, and are listed in its `failures`.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> results = run({"dataset": "compas", "methods": ["knn", GaussianNB()]}, splits=2, jobs=1)
    >>> results.summary["method"].tolist()
    ['Constant', 'knn', 'GaussianNB']
    """
    with plugin_files([plugin] if isinstance(plugin, str | Path) else plugin) as user_code:
        more = with_names(
            method if isinstance(method, list | tuple) else [method], user_code, "methods"
        )
        study = load_study(config, Changes(splits, user_code, tuple(more), pdf))
        job = Job(study, Path(out or ""))
        with open_workers(jobs, scheduler) as workers:
            if out is None:
                return job.compute(workers, Store(None))
            return job.run(workers, job.open_store())[0]


def load_study(config: ConfigSource, changes: Changes | None = None) -> Study:
    changes = changes or Changes()
    if isinstance(config, Mapping):
        located, path = Located("the config", with_names(config, changes.user_code)), None
    else:
        located = read_config_file(path := find_config(config))
    if changes.pdf and isinstance(located.data, dict):
        located.data["pdf"] = True
    return make_study(
        located,
        path.stem if path else "experiment",
        path,
        changes.splits,
        user_code=changes.user_code,
        more_methods=changes.methods,
        skip_unavailable=changes.skip_unavailable,
    )


def plan_jobs(configs: Sequence[str], out: Path, changes: Changes) -> tuple[list[Job], list[str]]:
    """Check every config before any runs. Return the jobs, and notices of what was left out."""
    studies: dict[str, Study] = {}
    for config in dict.fromkeys(configs):
        study = load_study(config, changes)
        if studies.setdefault(study.name, study) is not study:
            raise InputError(f"two configs are named {study.name!r}, and would share a folder")
    jobs = [Job(study, out) for study in studies.values() if study.plans]
    return jobs, [notice for study in studies.values() for notice in study.left_out]

"""Running configs and writing their results."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fairens.errors import DataUnavailableError, InputError
from fairens.experiment.config_files import find_config, read_config_file
from fairens.experiment.fingerprint import PACKAGE, digest, environment, source_digest
from fairens.experiment.located_yaml import Located
from fairens.experiment.plan import Plan, make_plan
from fairens.experiment.runner import Progress, open_workers, run_plan
from fairens.experiment.store import Store
from fairens.experiment.workers import Workers
from fairens.outputs import refuse_overwriting, write_files
from fairens.reporting.document import Document, Picture
from fairens.reporting.markdown import to_markdown
from fairens.reporting.page import to_html
from fairens.reporting.results import Results
from fairens.reporting.run_report import run_report

TABLES = ("trials.csv", "summary.csv", "comparisons.csv", "summary.md")


@dataclass(frozen=True)
class Job:
    """A plan, and how its results are presented in `out / plan.name`."""

    plan: Plan
    out: Path
    report: Callable[[Results, list[Picture]], Document] = run_report
    figure_options: Mapping[str, Any] = field(default_factory=dict)
    extra_files: Mapping[str, str] = field(default_factory=dict)

    @property
    def page(self) -> Path:
        return self.out / self.plan.name / "report.html"

    def run(self, workers: Workers, progress: Progress | None = None) -> tuple[Results, Document]:
        folder = self.page.parent
        outputs = [self.out, *(folder / name for name in (*TABLES, *self.extra_files))]
        refuse_overwriting(outputs, self.plan.inputs)
        store = Store(self.out)
        results = Results(self.plan, run_plan(self.plan, workers, store, progress))

        files = results.csv_files()
        pictures = _figures(results, files["trials.csv"], store, self.figure_options)
        document = self.report(results, pictures)
        files |= {
            "summary.md": to_markdown(document),
            "report.html": to_html(document),
            "manifest.json": _manifest(self.plan),
            **{picture.file_name: picture.svg for picture in pictures},
            **self.extra_files,
        }
        write_files({folder / name: content for name, content in files.items()})
        for figure in [*folder.glob("sweep-*.svg"), *folder.glob("spread.svg")]:
            if figure.name not in files:  # left by a grid that the config no longer has
                figure.unlink(missing_ok=True)
        return results, document


def run(
    config: str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    splits: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Run a config given as a path, a bundled name or a mapping.

    The result has `.trials`, `.summary` and `.comparisons` as DataFrames, and `.failures`. Files
    are written, and finished trials reused, only where `out` names a folder.
    """
    plan = load_plan(config, splits)
    with open_workers(jobs, scheduler) as workers:
        if out is None:
            return Results(plan, run_plan(plan, workers, Store(None), None))
        return Job(plan, Path(out)).run(workers)[0]


def load_plan(config: str | Path | Mapping[str, Any], splits: int | None = None) -> Plan:
    if isinstance(config, Mapping):
        plain = json.loads(json.dumps(dict(config), default=_as_plain))
        return make_plan(Located("the config", plain), "experiment", None, splits)
    path = find_config(config)
    return make_plan(read_config_file(path), path.stem, path, splits)


def plan_jobs(
    configs: Sequence[str], out: Path, splits: int | None, *, skip_unavailable: bool = False
) -> tuple[list[Job], list[str]]:
    """Check every config before any runs. Return the jobs, and notices of those left out."""
    jobs: dict[str, Job] = {}
    left_out = []
    for config in dict.fromkeys(configs):
        try:
            job = Job(load_plan(config, splits), out)
        except DataUnavailableError as error:
            if not skip_unavailable:
                raise
            left_out.append(f"Left out {config}: {error}")
            continue
        if jobs.setdefault(job.plan.name, job) is not job:
            raise InputError(f"two configs are named {job.plan.name!r}, and would share a folder")
    return list(jobs.values()), left_out


def _figures(
    results: Results, trials: str, store: Store, options: Mapping[str, Any]
) -> list[Picture]:
    """Drawing is most of a rerun's time, so figures are stored as trials are."""
    rows = [(row.label, row.point, row.setting.method) for row in results.plan.rows]
    code = source_digest(PACKAGE / "reporting"), version("matplotlib")
    key = digest(trials, rows, results.plan.splits, options, code)
    if stored := store.get([key]):
        return [Picture(*fields) for fields in stored[key]]
    from fairens.reporting.figures import draw_figures

    pictures = draw_figures(results, **options)
    store.put({key: list(map(astuple, pictures))})
    return pictures


def _manifest(plan: Plan) -> str:
    methods = set().union(*(row.setting.method_names() for row in plan.rows))
    manifest = {
        "config": plan.config.model_dump(exclude_defaults=True),
        "protocol": {"splits": plan.splits, **asdict(plan.protocol)},
        "data": {"rows": len(plan.dataset.labels), "sha256": plan.dataset.checksum},
        "versions": environment(methods),
    }
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _as_plain(value: Any) -> Any:
    """Paths, ranges and NumPy's values, as a file would hold them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else str(value)

"""The commands. Imports are lazy, so each loads only what it needs, and `--help` is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
lazy import json

from typer import Argument, Exit, Option

from fairens.auditing.audit_options import AuditOptions
from fairens.cli.arguments import Data, Folder, Jobs, Params, Scheduler, Splits, expand, pairs
from fairens.fairness.goal import Bounds, Goal
from fairens.tables.options import FileOptions, TableSource
from fairens.training.alternatives.search_options import SearchSource, SearchTerms
lazy from fairens.auditing.audit import audit_table, write_audit
lazy from fairens.auditing.records import to_json
lazy from fairens.auditing.report import terminal_report
lazy from fairens.cli.listing import catalogue
lazy from fairens.cli.terminal import notify, progress_bar, show, show_blocks, steps
lazy from fairens.datasets.dataset import load_dataset
lazy from fairens.document.blocks import Paragraph
lazy from fairens.experiment.config.located_yaml import read_yaml
lazy from fairens.experiment.config.plugin_files import plugin_files
lazy from fairens.experiment.job import Changes, Job, plan_jobs
lazy from fairens.experiment.method_spec import MethodSpec
lazy from fairens.experiment.report.summary import columns_line
lazy from fairens.experiment.run.runner import open_workers
lazy from fairens.experiment.run.workers import Workers
lazy from fairens.files import refuse_other_kind, write_files
lazy from fairens.reproduction.studies import run_studies
lazy from fairens.reproduction.verify import verify_results
lazy from fairens.serving.describe import as_document, facts_of
lazy from fairens.serving.model_file import load
lazy from fairens.serving.predict import predict_table
lazy from fairens.tables.formats.writing import check_suffix, table_bytes
lazy from fairens.training.alternatives.of_table import search_table
lazy from fairens.training.compare import plan_comparison
lazy from fairens.training.fit import fit_table

ModelFile = Annotated[Path, Argument(metavar="MODEL", description="A file from `fairens fit`.")]
TableOut = Annotated[
    Path, Option(metavar="FILE", description="A .csv, .tsv, .xlsx or .parquet file.")
]


@expand
def audit(
    data: Annotated[Path, Argument(metavar="DATA", description="A table of outcomes.")],
    options: AuditOptions,
    bounds: Bounds,
    as_json: Annotated[
        bool, Option("--json", description="Print JSON in place of tables.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", description="Also write a page to sign.")
    ] = None,
) -> None:
    """Measure and judge the gaps between groups, in decisions or amounts from any source.

    Exits with 1 where a stated --max-gap or --min-ratio is broken.

    \b
    Example:
      fairens audit loans.csv --prediction decision --positive approved --group sex
    """
    findings = audit_table(data, options, bounds)
    notify(findings.notices)
    if out:
        notify([f"Wrote {write_audit(findings, data, out)}"])
    if as_json:
        print(json.dumps(to_json(findings), indent=2))
    else:
        show(terminal_report(findings, data.name))
    raise Exit(not findings.passed)


@expand
def compare(
    source: TableSource,
    goal: Goal,
    splits: Splits = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Folder = Path("results"),
) -> None:
    """Try a set of methods on a table, and recommend one.

    Unless you state a bound, it is --max-gap 0.02.

    \b
    Example:
      fairens compare loans.csv --label repaid --positive yes --group sex --max-gap 0.03
    """
    job = plan_comparison(source, goal, out, splits)
    with open_workers(jobs, scheduler) as workers:
        raise Exit(not carry_out(job, workers))


@expand
def fit(
    source: TableSource,
    goal: Goal,
    out: Annotated[Path, Option(metavar="MODEL", description="The model file to write.")],
    method: Annotated[
        str | None, Option(metavar="NAME", description="parity, or retrained with --monotone.")
    ] = None,
    param: Params = None,
) -> None:
    """Fit one method, report it on a hold-out, and save it.

    Unless you state a bound, it is --max-gap 0.02. Where the model misses its bound, it is saved
    and the exit status is 1.

    \b
    Example:
      fairens fit loans.csv --label repaid --positive yes --group sex --out loans.fairens
    """
    params = _read_params(param)
    with steps(f"Reading {source.path.name}") as progress:
        result = fit_table(source, method, params, goal, out, progress)
    notify(result.notices)
    show(result.document)
    raise Exit(not result.passed)


@expand
def alternatives(
    source: SearchSource,
    terms: SearchTerms,
    method: Annotated[
        str, Option(metavar="NAME", description="Today's learner. See `fairens list`.")
    ] = "gradient_boosting",
    param: Params = None,
    grid: Annotated[
        list[str] | None, Option(metavar="NAME=A,B", description="Settings to try too. Repeats.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Folder = Path("results"),
) -> None:
    """Search for a model that serves as well with less disparity, and write a report to file.

    \b
    Example:
      fairens alternatives loans.csv --label repaid --positive yes --group sex --cutoff 0.8
    """
    learner, listed = MethodSpec(method, _read_params(param)), pairs("--grid", grid).items()
    settings = {name: read_yaml(f"[{values}]", f"--grid {name}").data for name, values in listed}
    with open_workers(jobs, scheduler) as workers, progress_bar() as progress:
        result = search_table(source, terms, learner, settings, out, workers, progress)
    notify(result.notices)
    show(result.document)


def _read_params(texts: list[str] | None) -> dict[str, Any]:
    named = pairs("--param", texts)
    return {name: read_yaml(value, f"--param {name}").data for name, value in named.items()}


@expand
def predict(
    model: ModelFile,
    data: Data,
    out: TableOut,
    explain: Annotated[bool, Option("--explain", description="Add what lies behind each.")] = False,
    *,
    options: FileOptions,
) -> None:
    """Add a saved model's prediction and score to each row.

    \b
    Example:
      fairens predict loans.fairens applicants.csv --explain --out decided.csv
    """
    summary, notices = predict_table(model, data, out, options, explain=explain)
    notify(notices)
    show_blocks([Paragraph(summary)])


def describe(
    model: ModelFile,
    as_json: Annotated[bool, Option("--json", description="Print JSON instead.")] = False,
) -> None:
    """Show a saved model's method, columns, bounds, hold-out figures and training file.

    \b
    Example:
      fairens describe loans.fairens
    """
    facts = facts_of(load(model))
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        show(as_document(model.name, facts))


def run(
    configs: Annotated[
        list[str],
        Argument(metavar="CONFIG...", description="YAML files, or bundled configs' names."),
    ],
    out: Folder = Path("results"),
    splits: Splits = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    plugin: Annotated[
        list[Path] | None,
        Option(metavar="FILE.py", description="Your own methods, datasets and metrics. Repeats."),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            description="Add a method, or an entry in YAML, to each config. Repeats.",
        ),
    ] = None,
    pdf: Annotated[bool, Option("--pdf", description="Write each figure as PDF too.")] = False,
    skip_unavailable: Annotated[
        bool,
        Option("--skip-unavailable", description="Go on where a dataset cannot be downloaded."),
    ] = False,
) -> None:
    """Run experiments. A second run does only what is left.

    \b
    Example:
      fairens run crime credit --splits 10
      fairens run leaderboard --plugin mine.py --method MyClassifier
    """
    entries = tuple(read_yaml(text, "--method").data for text in method or ())
    with plugin_files(plugin or ()) as user_code:
        changes = Changes(splits, user_code, entries, pdf, skip_unavailable)
        planned, left_out = plan_jobs(configs, out, changes)
        with open_workers(jobs, scheduler) as workers:
            passed = [carry_out(job, workers) for job in planned]
    notify(left_out)
    raise Exit(not all(passed))


def carry_out(job: Job, workers: Workers) -> bool:
    """Run a job under a progress bar and show its results. False where a trial failed."""
    store = job.open_store()  # first, so that a refusal stands alone
    for plan in job.study.plans:
        notify([columns_line(plan), *plan.dataset.notices])
    with progress_bar() as progress:
        results, document = job.run(workers, store, progress)
    computed = sum(run.computed for run in results.runs)
    reused = sum(len(plan.rows) * plan.splits for plan in job.study.plans) - computed
    notify(sorted({line for run in results.runs for line in run.warnings}))
    notify([f"{job.study.name}: {computed:,} trials computed, {reused:,} reused. See {job.page}"])
    show(document)
    notify(results.failures)
    return not results.failures


def export(
    dataset: Annotated[str, Argument(metavar="DATASET", description="See `fairens list`.")],
    out: TableOut,
) -> None:
    """Write a dataset out as a table, in its original words.

    \b
    Example:
      fairens export census --out census.csv
    """
    check_suffix(out)
    refuse_other_kind(out)
    table = load_dataset(dataset).to_frame()
    write_files({out: table_bytes(table, out)})
    print(f"Wrote {len(table):,} rows to {out}; the label is {table.columns[-1]!r}.")


def list_everything() -> None:
    """List the datasets, methods, parameters and bundled configs.

    \b
    Example:
      fairens list
    """
    show_blocks(catalogue())


def verify(
    folder: Annotated[Path, Argument(metavar="[DIR]", description="Results of `run`.")] = Path(
        "results"
    ),
) -> None:
    """Judge every published number and conclusion. Exits with 1 where a match is lost.

    \b
    Example:
      fairens run crime && fairens verify
    """
    document, intact = verify_results(folder)
    show(document)
    notify([f"For the figures, and why cells differ, see {folder / 'report.html'}"])
    raise Exit(not intact)


def readings(
    studies: Annotated[
        list[str] | None,
        Argument(
            metavar="[STUDY]...", description="Such as compas_readings or crime_scores; else all."
        ),
    ] = None,
    out: Folder = Path("results"),
    splits: Splits = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run the papers' methods under every choice that they leave open, for `verify`.

    \b
    Example:
      fairens readings compas_readings && fairens verify
    """
    with open_workers(jobs, scheduler) as workers, progress_bar() as progress:
        notices = run_studies(studies or [], out, splits, workers, progress)
    notify(notices)


COMMANDS: dict[str, Callable[..., None]] = {
    "audit": audit,
    "compare": compare,
    "fit": fit,
    "alternatives": alternatives,
    "predict": predict,
    "describe": describe,
    "run": run,
    "verify": verify,
    "readings": readings,
    "export": export,
    "list": list_everything,
}

"""The commands for configs, the papers and the bundled data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from fairens.cli import options as o

if TYPE_CHECKING:
    from fairens.experiment.workers import Workers
    from fairens.workflows.run import Job


def run(
    configs: Annotated[
        list[str], Argument(metavar="CONFIG...", help="YAML files, or bundled configs' names.")
    ],
    out: o.Folder = Path("results"),
    splits: o.Splits = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    plugin: Annotated[
        list[Path] | None,
        Option(metavar="FILE.py", help="Your own methods, datasets and metrics. Repeats."),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Add a method, or an entry in YAML, to each config. Repeats."),
    ] = None,
    pdf: Annotated[bool, Option("--pdf", help="Write each figure as PDF too.")] = False,
    skip_unavailable: Annotated[
        bool, Option("--skip-unavailable", help="Go on where a dataset cannot be downloaded.")
    ] = False,
) -> None:
    """Run experiments. A second run does only what is left.

    \b
    Example:
      fairens run crime credit --splits 10
      fairens run leaderboard --plugin mine.py --method MyClassifier
    """
    from fairens.cli.terminal import notify
    from fairens.experiment.located_yaml import read_yaml
    from fairens.experiment.plugin_files import plugin_files
    from fairens.experiment.runner import open_workers
    from fairens.workflows.run import Changes, plan_jobs

    entries = tuple(read_yaml(each, "--method").data for each in method or ())
    with plugin_files(plugin or ()) as own:
        changes = Changes(splits, own, entries, pdf, skip_unavailable)
        planned, left_out = plan_jobs(configs, out, changes)
        with open_workers(jobs, scheduler) as workers:
            passed = [carry_out(job, workers) for job in planned]
    notify(left_out)
    raise Exit(not all(passed))


def carry_out(job: Job, workers: Workers) -> bool:
    """Run a job under a progress bar and show its results. False where a trial failed."""
    from fairens.cli.terminal import notify, progress_bar, show

    for plan in job.plans:
        notify(f"Column {column.name!r}: {column.describe()}" for column in plan.columns)
        notify(plan.dataset.notices)
    with progress_bar() as progress:
        results, document = job.run(workers, progress)
    computed = sum(each.outcome.computed for each in results.experiments)
    reused = sum(len(plan.rows) * plan.splits for plan in job.plans) - computed
    notify(sorted({line for each in results.experiments for line in each.outcome.warnings}))
    notify([f"{job.plan.name}: {computed:,} trials computed, {reused:,} reused. See {job.page}"])
    show(document)
    notify(results.failures)
    return not results.failures


def export(
    dataset: Annotated[str, Argument(metavar="DATASET", help="See `fairens list`.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")],
) -> None:
    """Write a dataset out as a table, in its original words.

    \b
    Example:
      fairens export census --out census.csv
    """
    from fairens.datasets.catalogue import load_dataset
    from fairens.outputs import write_files
    from fairens.tables import table_bytes

    table = load_dataset(dataset).to_frame()
    write_files({out: table_bytes(table, out)})
    print(f"Wrote {len(table):,} rows to {out}; the label is {table.columns[-1]!r}.")


def list_everything() -> None:
    """List the datasets, methods, parameters and bundled configs.

    \b
    Example:
      fairens list
    """
    from fairens.cli.terminal import show_blocks
    from fairens.workflows.listing import catalogue

    show_blocks(catalogue())

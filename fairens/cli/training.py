"""The commands that train on a user's table."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from fairens.cli import options as o
from fairens.cli.startup import quick_imports
from fairens.fairness.goal import Goal
from fairens.tables.options import TableSource


@o.expand
def compare(
    source: TableSource,
    goal: Goal,
    splits: o.Splits = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    out: o.Folder = Path("results"),
) -> None:
    """Try a set of methods on a table, and recommend one.

    Unless you state a bound, it is --max-gap 0.02.

    \b
    Example:
      fairens compare loans.csv --label repaid --positive yes --group sex --max-gap 0.03
    """
    with quick_imports():
        from fairens.cli.experiments import carry_out
        from fairens.cli.fit_command import fit_command
        from fairens.experiment.runner import open_workers
        from fairens.workflows.compare import plan_comparison

    job = plan_comparison(source, goal, out, splits, partial(fit_command, source, goal))
    with open_workers(jobs, scheduler) as workers:
        raise Exit(not carry_out(job, workers))


@o.expand
def fit(
    source: TableSource,
    goal: Goal,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, Option(metavar="NAME", help="See `fairens list`.")] = "parity",
    param: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A method's parameter. Repeats.")
    ] = None,
) -> None:
    """Fit one method, report it on a hold-out, and save it.

    Unless you state a bound, it is --max-gap 0.02. Where the model misses its bound, it is saved
    and the exit status is 1.

    \b
    Example:
      fairens fit loans.csv --label repaid --positive yes --group sex --out loans.fairens
    """
    with quick_imports():
        from fairens.cli.terminal import notify, show, steps
        from fairens.experiment.located_yaml import read_yaml
        from fairens.workflows.fit import fit

    params = {
        name: read_yaml(value, f"--param {name}").data
        for name, value in o.pairs("--param", param).items()
    }
    with steps(f"Reading {source.path.name}") as progress:
        result = fit(source, method, params, goal, out, progress)
    notify(result.notices)
    show(result.document)
    raise Exit(not result.passed)

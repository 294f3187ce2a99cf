"""The commands that train on a user's table."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from fairens.cli import options as o
from fairens.fairness.goal import Goal


def compare(
    data: o.Data,
    label: o.Label,
    positive: o.Positive,
    group: o.Group,
    criterion: o.Criterion = "sd",
    max_gap: o.MaxGap = 0.02,
    selection_rate: o.SelectionRate = None,
    favourable: o.Favourable = None,
    drop: o.Drop = None,
    types: o.Types = None,
    bands: o.Bands = None,
    keep_group: o.KeepGroup = False,
    min_group: o.MinGroup = 30,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    splits: o.Splits = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    out: o.Folder = Path("results"),
) -> None:
    """Try a set of methods on a table, and recommend one.

    \b
    Example:
      fairens compare loans.csv --label repaid --positive yes --group sex --max-gap 0.03
    """
    from fairens.cli.experiments import carry_out
    from fairens.datasets.user_table import TableSource
    from fairens.experiment.runner import open_workers
    from fairens.workflows.compare import plan_comparison

    goal = Goal(criterion, max_gap, selection_rate=selection_rate)
    reading = o.reading(favourable, drop, types, bands, min_group, sheet, decimal)
    source = TableSource(data, label, positive, tuple(group), keep_group=keep_group, **reading)
    job = plan_comparison(source, goal, out, splits)
    with open_workers(jobs, scheduler) as workers:
        raise Exit(not carry_out(job, workers))


def fit(
    data: o.Data,
    label: o.Label,
    positive: o.Positive,
    group: o.Group,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, Option(metavar="NAME", help="See `fairens list`.")] = "parity",
    param: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A method's parameter. Repeats.")
    ] = None,
    criterion: o.Criterion = "sd",
    max_gap: o.MaxGap = 0.02,
    selection_rate: o.SelectionRate = None,
    favourable: o.Favourable = None,
    drop: o.Drop = None,
    types: o.Types = None,
    bands: o.Bands = None,
    keep_group: o.KeepGroup = False,
    min_group: o.MinGroup = 30,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
) -> None:
    """Fit one method, report it on a hold-out, and save it.

    \b
    Example:
      fairens fit loans.csv --label repaid --positive yes --group sex --out loans.fairens
    """
    from fairens.cli.terminal import notify, show
    from fairens.datasets.user_table import TableSource
    from fairens.experiment.located_yaml import read_yaml
    from fairens.workflows.fit import fit

    params = {
        name: read_yaml(value, f"--param {name}").data
        for name, value in o.pairs("--param", param).items()
    }
    reading = o.reading(favourable, drop, types, bands, min_group, sheet, decimal)
    source = TableSource(data, label, positive, tuple(group), keep_group=keep_group, **reading)
    document, notices = fit(
        source, method, params, Goal(criterion, max_gap, selection_rate=selection_rate), out
    )
    notify(notices)
    show(document)

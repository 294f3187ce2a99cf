"""The commands for a user's own table."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from fairens.cli import options as o
from fairens.goal import Goal


def audit(
    data: o.Data,
    prediction: Annotated[str, Option(metavar="COL", help="The column of decisions.")],
    positive: o.Positive,
    group: o.Group,
    label: Annotated[str | None, Option(metavar="COL", help="The true labels, if any.")] = None,
    label_positive: Annotated[
        str | None, Option(metavar="VALUE", help="Yes in the labels, if coded otherwise.")
    ] = None,
    prediction_positive: Annotated[
        str | None, Option(metavar="VALUE", help="Yes in the decisions, if coded otherwise.")
    ] = None,
    criterion: o.Criterion = "sd",
    max_gap: Annotated[
        float | None, Option(metavar="GAP", help="Exit with 1 above this gap, a fraction.")
    ] = None,
    within: Annotated[
        str | None, Option(metavar="COL", help="Also give the gap inside each of its values.")
    ] = None,
    situation: Annotated[
        bool, Option("--situation", help="List rows treated unlike their neighbours.")
    ] = False,
    neighbors: Annotated[int, Option(metavar="K", help="Neighbours for --situation.")] = 11,
    threshold: Annotated[float, Option(metavar="R", help="The local gap for --situation.")] = 0.1,
    favourable: o.Favourable = None,
    drop: o.Drop = None,
    types: o.Types = None,
    bands: o.Bands = None,
    min_group: o.MinGroup = 30,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write a report page.")] = None,
) -> None:
    """Measure the gap between groups in decisions from any source.

    \b
    Example:
      fairens audit loans.csv --prediction decision --positive approved --group sex
    """
    import json

    from fairens.audit.decisions import AuditSource
    from fairens.audit.report import audit_report
    from fairens.cli.terminal import notify, show
    from fairens.workflows.audit import audit, write_audit

    source = AuditSource(
        *(data, prediction, positive, group, label, label_positive, prediction_positive, within),
        **_reading(favourable, drop, types, bands, min_group, sheet, decimal),
    )
    findings = audit(source, criterion, max_gap, (neighbors, threshold) if situation else None)
    notify(findings.notices)
    if out:
        notify([f"Wrote {write_audit(findings, source, out)}"])
    if as_json:
        print(json.dumps(findings.to_json(), indent=2))
    else:
        show(audit_report(findings))
    raise Exit(not findings.passed)


def compare(
    data: o.Data,
    label: o.Label,
    positive: o.Positive,
    group: o.Group,
    criterion: o.Criterion = "sd",
    max_gap: o.MaxGap = Goal.max_gap,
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

    goal = Goal(criterion, max_gap, selection_rate)
    reading = _reading(favourable, drop, types, bands, min_group, sheet, decimal)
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
    max_gap: o.MaxGap = Goal.max_gap,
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
    reading = _reading(favourable, drop, types, bands, min_group, sheet, decimal)
    source = TableSource(data, label, positive, tuple(group), keep_group=keep_group, **reading)
    document, notices = fit(source, method, params, Goal(criterion, max_gap, selection_rate), out)
    notify(notices)
    show(document)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `fairens fit`.")],
    data: o.Data,
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")],
    explain: Annotated[bool, Option("--explain", help="Add what lies behind each.")] = False,
    sheet: o.Sheet = None,
    decimal: o.Decimal = None,
) -> None:
    """Add a saved model's prediction and score to each row.

    \b
    Example:
      fairens predict loans.fairens applicants.csv --explain --out decided.csv
    """
    from fairens.cli.terminal import notify, show_blocks
    from fairens.reporting.document import Paragraph
    from fairens.workflows.predict import predict

    summary, notices = predict(model, data, out, explain=explain, sheet=sheet, decimal=decimal)
    notify(notices)
    show_blocks([Paragraph(summary)])


def _reading(
    favourable: str | None,
    drop: list[str] | None,
    types: list[str] | None,
    bands: list[str] | None,
    min_group: int,
    sheet: str | None,
    decimal: str | None,
) -> dict[str, Any]:
    return {
        "favourable": favourable,
        "drop": tuple(drop or ()),
        "types": o.pairs("--type", types),
        "bands": o.cuts(bands),
        "min_group": min_group,
        "sheet": sheet,
        "decimal": decimal,
    }

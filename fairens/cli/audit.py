"""The command that audits decisions."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from fairens.cli import options as o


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

    from fairens.auditing.decisions import AuditSource
    from fairens.auditing.report import audit_report
    from fairens.cli.terminal import notify, show
    from fairens.workflows.audit import audit, write_audit

    source = AuditSource(
        *(data, prediction, positive, group, label, label_positive, prediction_positive, within),
        **o.reading(favourable, drop, types, bands, min_group, sheet, decimal),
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

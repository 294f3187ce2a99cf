"""The command that audits decisions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fairens.auditing.options import AuditOptions
from fairens.cli.options import expand
from fairens.cli.startup import quick_imports
from fairens.fairness.goal import Bounds


@expand
def audit(
    data: Annotated[Path, Argument(metavar="DATA", help="A table of decisions or scores.")],
    options: AuditOptions,
    bounds: Bounds,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write a page to sign.")] = None,
) -> None:
    """Measure and judge the gaps between groups in decisions from any source.

    Exits with 1 where a stated --max-gap or --min-ratio is broken.

    \b
    Example:
      fairens audit loans.csv --prediction decision --positive approved --group sex
    """
    with quick_imports():
        import json

        from fairens.auditing.records import to_json
        from fairens.auditing.report import terminal_report
        from fairens.cli.terminal import notify, show
        from fairens.workflows.audit import audit_table, write_audit

    findings = audit_table(data, options, bounds)
    notify(findings.notices)
    if out:
        notify([f"Wrote {write_audit(findings, data, out)}"])
    if as_json:
        print(json.dumps(to_json(findings), indent=2))
    else:
        show(terminal_report(findings, data.name))
    raise Exit(not findings.passed)

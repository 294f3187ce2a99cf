"""Auditing a table of decisions."""

import json
from pathlib import Path

from fairens.auditing.decisions import AuditSource, read_decisions
from fairens.auditing.findings import Findings
from fairens.auditing.gaps import Gaps
from fairens.auditing.report import audit_report
from fairens.fairness.goal import Goal
from fairens.outputs import refuse_overwriting, table_name, write_files
from fairens.tables import table_bytes


def audit(
    source: AuditSource,
    criterion: str = "sd",
    max_gap: float | None = None,
    situation: tuple[int, float] | None = None,
) -> Findings:
    """`situation` is k and r, where the situation test is wanted."""
    Goal(criterion, max_gap or 0)  # refuses what the other commands refuse
    read = read_decisions(source)
    gaps = Gaps(read.predictions, read.labels, read.groups, source.min_group, read.favourable)
    within = {}
    if parts := read.parts:
        within = {name: gaps.among(parts.codes == at) for at, name in enumerate(parts.names)}
    unlike, notices = None, list(read.notices)
    if situation:
        from fairens.auditing.unlike_rows import unlike_rows  # a plain audit need not load numba

        unlike, on_likeness = unlike_rows(read, source, *situation)
        notices += on_likeness
    return Findings(source.path.name, read.words, gaps, criterion, max_gap, within, unlike, notices)


def write_audit(findings: Findings, source: AuditSource, out: Path) -> Path:
    """Write the page and its data in `out/audit/<table's name>/`, and return the page's path."""
    from fairens.auditing.figure import rates_figure  # a plain audit need not load matplotlib
    from fairens.reporting.page import to_html

    folder = out / "audit" / table_name(source.path)
    page, rows = folder / "report.html", folder / "situation.csv"
    refuse_overwriting([out, rows], [source.path])
    files: dict[Path, str | bytes] = {
        page: to_html(audit_report(findings, [rates_figure(findings)])),
        folder / "audit.json": json.dumps(findings.to_json(), indent=2) + "\n",
    }
    if findings.unlike is not None:
        files[rows] = table_bytes(findings.unlike.round(6), rows)
    write_files(files)
    if rows not in files:
        rows.unlink(missing_ok=True)
    return page

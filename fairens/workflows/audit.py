"""Auditing a table of decisions."""

import hashlib
import json
from dataclasses import fields
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fairens.auditing.decisions import read_decisions
from fairens.auditing.findings import Findings, examine
from fairens.auditing.options import AuditOptions
from fairens.auditing.records import to_json
from fairens.auditing.report import Source, page_report
from fairens.auditing.result import Audit
from fairens.errors import InputError, unknown
from fairens.fairness.goal import Bounds
from fairens.outputs import refuse_overwriting, table_name, write_files
from fairens.reporting.page import to_html

FRAME_NAME = "table"


def audit(
    data: Any, *, group: Any, out: str | PathLike[str] | None = None, **options: Any
) -> Audit:
    """Measure and judge the gaps between groups in decisions from any source.

    The arguments are the options of the ``audit`` command. One that repeats there takes a single
    value or a list here.

    Parameters
    ----------
    data : DataFrame or path
        A pandas or polars frame, or a file.
    group : str or list of str
        The columns of groups. Each is audited, and so is their crossing.
    out : path, optional
        Also write the report page and its data under this folder.
    **options
        prediction, positive
            The columns of decisions, and the values that count as yes.
        score, cutoff
            A column of scores, audited at this cut-off or else at the median.
        label
            The column of true labels.
        favourable
            The outcome that people want, if it is not the positive one.
        criterion, max_gap, min_ratio, separately
            The bounds that decide `Audit.passed`.
        reference, min_group
            The groups to compare with, and the size under which a group is small.
        weight, count, id
            The columns of survey weights, of totals, or that tell people apart.
        within, drivers, proxies, situation
            Where the gap lies, which columns account for it, which reveal the group, and which
            rows were treated unlike similar ones.

        Also label_positive, prediction_positive, negative, neighbors, threshold, drop, types,
        bands, blank, decimal, sheet, encoding and no_header.

    Returns
    -------
    Audit
        The findings as DataFrames.

    Examples
    --------
    >>> table = pd.DataFrame({"team": list("aabb") * 50, "hired": [1, 1, 1, 0] * 50})
    >>> found = audit(table, prediction="hired", positive=1, group="team", min_ratio=0.8)
    >>> found.passed
    False
    >>> found.groups[["group", "count", "selected", "impact_ratio", "verdict"]]
      group  count  selected  impact_ratio  verdict
    0     a    100       100           1.0   within
    1     b    100        50           0.5  exceeds
    """
    reading, bounding = ({each.name for each in fields(kind)} for kind in (AuditOptions, Bounds))
    if stray := next((name for name in options if name not in reading | bounding), None):
        raise InputError(unknown("argument", stray, sorted(reading | bounding)))
    given = {name: value for name, value in options.items() if value is not None}
    stated = AuditOptions(group=group, **{name: given[name] for name in reading & {*given}})
    data = Path(data) if isinstance(data, str | PathLike) else data
    findings = audit_table(data, stated, Bounds.of(given))
    if out is not None:
        write_audit(findings, data, Path(out))
    return Audit(findings, _source(findings, data))


def audit_table(data: Any, options: AuditOptions, bounds: Bounds) -> Findings:
    return examine(read_decisions(data, options), options, bounds)


def write_audit(findings: Findings, data: Any, out: Path) -> Path:
    """Write the page and its data in `out/audit/<table's name>/`, and return the page's path."""
    from fairens.tables import table_bytes

    inputs = [data] if isinstance(data, Path) else []
    folder = out / "audit" / (table_name(data) if inputs else FRAME_NAME)
    page, record, rows = (folder / name for name in ("report.html", "audit.json", "situation.csv"))
    refuse_overwriting([out, page, record, rows], inputs)
    files: dict[Path, str | bytes] = {
        page: to_html(page_report(findings, _source(findings, data))),
        record: json.dumps(to_json(findings), indent=2) + "\n",
    }
    if findings.options.situation:
        listed = [
            each.situation.assign(prediction=each.model.name)
            for each in findings.models
            if each.situation is not None
        ]
        files[rows] = table_bytes(pd.concat(listed).round(6), rows)
    write_files(files)
    if rows not in files:
        rows.unlink(missing_ok=True)
    return page


def _source(findings: Findings, data: Any) -> Source:
    now = datetime.now().astimezone()
    if isinstance(data, Path):
        with data.open("rb") as file:
            return Source(data.name, hashlib.file_digest(file, "sha256").hexdigest(), now)
    table, used = findings.decisions.table, findings.options.columns
    frame = table.frame[list(dict.fromkeys(map(table.find, used)))] if used else table.frame
    # A cell may hold what cannot be hashed, such as a list.
    objects = {name: str for name, kind in frame.dtypes.items() if kind == "object"}
    cells = pd.util.hash_pandas_object(frame.astype(objects), index=False)
    digest = hashlib.sha256(cells.to_numpy().tobytes()).hexdigest()
    return Source(f"a {FRAME_NAME} in Python", f"{digest} (of the audited cells)", now)

"""Auditing a table of decisions, and its findings as Python users get them."""

import hashlib
import json
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fairens.auditing.audit_options import AuditOptions
from fairens.auditing.comparisons import table_of
from fairens.auditing.conclusion import conclusion
from fairens.auditing.findings import Findings, examine
from fairens.auditing.outcomes import read_audited
from fairens.auditing.records import REPORTED, Record, outcome_record, plain, proxy_records, to_json
from fairens.auditing.report import Provenance, page_report
from fairens.document.blocks import Bullets, Paragraph
from fairens.errors import InputError, unknown
from fairens.fairness.goal import Bounds
from fairens.files import checksum, refuse_overwriting, table_name, write_files
lazy from fairens.document.page import to_html
lazy from fairens.tables.formats.writing import table_bytes

FRAME_NAME = "table"


def audit(
    data: Any, *, group: Any = (), out: str | PathLike[str] | None = None, **options: Any
) -> Audit:
    """Measure and judge the gaps between groups, in decisions or amounts from any source.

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
        stage, selected, amount
            The decisions of a funnel in order; how many of each row's `count` were selected; or
            amounts, such as pay.
        group_probability
            Columns with the probability of each group, where the group itself is not known.
        control
            The columns in which the people compared must be alike.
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
        within, subgroups, drivers, proxies, situation
            Where the gap lies, who fares worst, which columns account for the gap, which reveal
            the group, and which rows were treated unlike similar ones.

        Also label_positive, prediction_positive, negative, neighbors, threshold, drop, types,
        bands, blank, decimal, sheet, encoding, header_row and no_header.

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
    reading, bounding = ({field.name for field in fields(kind)} for kind in (AuditOptions, Bounds))
    if stray := next((name for name in options if name not in reading | bounding), None):
        raise InputError(unknown("argument", stray, sorted(reading | bounding)))
    given = {name: value for name, value in options.items() if value is not None}
    stated = AuditOptions(
        group=() if group is None else group, **{name: given[name] for name in reading & {*given}}
    )
    data = Path(data) if isinstance(data, str | PathLike) else data
    findings = audit_table(data, stated, Bounds.of(given))
    if out is not None:
        write_audit(findings, data, Path(out))
    return Audit(findings, _source(findings, data))


def audit_table(data: Any, options: AuditOptions, bounds: Bounds) -> Findings:
    options.check_bounds(bounds)
    return examine(read_audited(data, options), options, bounds)


def write_audit(findings: Findings, data: Any, out: Path) -> Path:
    """Write the page and its data in `out/audit/<table's name>/`, and return the page's path."""
    inputs = [data] if isinstance(data, Path) else []
    folder = out / "audit" / (table_name(data) if inputs else FRAME_NAME)
    names = ("report.html", "audit.json", "comparisons.csv", "situation.csv")
    page, record, pairs, rows = (folder / name for name in names)
    refuse_overwriting([out, page, record, pairs, rows], inputs)
    files: dict[Path, str | bytes] = {
        page: to_html(page_report(findings, _source(findings, data))),
        record: json.dumps(to_json(findings), indent=2) + "\n",
        pairs: table_bytes(table_of(findings.questions), pairs),
    }
    if findings.options.situation:
        listed = [
            found.situation.assign(prediction=found.outcome.name)
            for found in findings.outcomes
            if found.situation is not None
        ]
        files[rows] = table_bytes(pd.concat(listed).round(6), rows)
    write_files(files)
    if rows not in files:
        rows.unlink(missing_ok=True)
    return page


def _source(findings: Findings, data: Any) -> Provenance:
    now = datetime.now().astimezone()
    if isinstance(data, Path):
        return Provenance(data.name, checksum(data), now)
    table, used = findings.audited.table, findings.options.columns
    frame = table.frame[list(dict.fromkeys(map(table.find, used)))] if used else table.frame
    # A cell may hold what cannot be hashed, such as a list.
    objects = {name: str for name, kind in frame.dtypes.items() if kind == "object"}
    cells = pd.util.hash_pandas_object(frame.astype(objects), index=False)
    digest = hashlib.sha256(cells.to_numpy().tobytes()).hexdigest()
    return Provenance(f"a {FRAME_NAME} in Python", f"{digest} (of the audited cells)", now)


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `fairens.audit` found. It shows as the report in a notebook, and prints as its finding.

    A table that was not asked for is empty. All but `comparisons` and `proxies` have a column
    `prediction`, which names the outcome.

    Attributes
    ----------
    finding : str
        The conclusion in words.
    passed : bool
        False where a stated `max_gap` or `min_ratio` is broken.
    comparisons : DataFrame
        A row for each pair of groups that was judged, in each outcome and measure.
    summary : DataFrame
        A row for each outcome: its gaps, impact ratio, accuracy, p-value and verdict.
    groups : DataFrame
        A row for each group of each attribute and of their crossing.
    within : DataFrame
        The summary inside each value of the `within` column.
    cutoffs, ranking, calibration : DataFrame
        For a `score`: the impact ratio and accuracy at other cut-offs, each group's AUC, and its
        share of positive labels in each band of scores.
    subgroups : DataFrame
        The rules that pick out those who fare worst.
    drivers : DataFrame
        Each column's part of the gap. The row without a column is the part that none accounts for.
    proxies : DataFrame
        How well each column reveals a group. The row without a column is for all together.
    situation : DataFrame
        The rows that were treated unlike similar ones.
    notices : list of str
        What was left out or assumed.

    Examples
    --------
    >>> import fairens
    >>> table = pd.DataFrame({"team": list("aabb") * 50, "hired": [1, 1, 1, 0] * 50})
    >>> found = fairens.audit(table, prediction="hired", positive=1, group="team")
    >>> found.summary[["sd", "impact_ratio", "verdict"]]
        sd  impact_ratio  verdict
    0  0.5           0.5  exceeds
    """

    _findings: Findings
    _source: Provenance

    @property
    def finding(self) -> str:
        lines = []
        for block in conclusion(self._findings):
            if isinstance(block, Paragraph):
                lines.append(block.text)
            elif isinstance(block, Bullets):
                lines += [f"- {item}" for item in block.items]
        return "\n".join(lines)

    @property
    def passed(self) -> bool:
        return self._findings.passed

    @property
    def notices(self) -> list[str]:
        return list(self._findings.notices)

    @property
    def comparisons(self) -> pd.DataFrame:
        return table_of(self._findings.questions)

    @property
    def summary(self) -> pd.DataFrame:
        return _frame([_summary(model) for model in self._models])

    @property
    def groups(self) -> pd.DataFrame:
        return _frame(
            [
                {"prediction": model["prediction"], "attribute": record["attribute"], **group}
                | {"reference": record["reference"], "unknown": record["unknown"]}
                for model in self._models
                for record in model["attributes"]
                for group in record["groups"]
            ]
        )

    @property
    def within(self) -> pd.DataFrame:
        return _frame([_summary(part) for part in self._records("within")])

    @property
    def cutoffs(self) -> pd.DataFrame:
        return _frame(self._records("cutoffs"))

    @property
    def ranking(self) -> pd.DataFrame:
        return _frame(self._records("ranking"))

    @property
    def calibration(self) -> pd.DataFrame:
        return _frame(self._records("calibration"))

    @property
    def subgroups(self) -> pd.DataFrame:
        return _frame(self._records("subgroups"))

    @property
    def drivers(self) -> pd.DataFrame:
        return _frame(self._records("drivers"))

    @property
    def proxies(self) -> pd.DataFrame:
        return _frame(plain(proxy_records(self._findings)))

    @property
    def situation(self) -> pd.DataFrame:
        return _frame(self._records("situation"))

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data.

        Returns
        -------
        dict
            What the command prints as JSON.

        Examples
        --------
        >>> import fairens
        >>> table = pd.DataFrame({"team": list("aabb"), "hired": [1, 1, 1, 0]})
        >>> fairens.audit(table, prediction="hired", positive=1, group="team").to_dict()["sd"]
        0.5
        """
        return to_json(self._findings)

    def to_html(self) -> str:
        """The report as one web page, with lines for sign-off.

        Returns
        -------
        str

        Examples
        --------
        >>> import fairens
        >>> table = pd.DataFrame({"team": list("aabb"), "hired": [1, 1, 1, 0]})
        >>> page = fairens.audit(table, prediction="hired", positive=1, group="team").to_html()
        >>> "Sign-off" in page
        True
        """
        return to_html(page_report(self._findings, self._source))

    def __repr__(self) -> str:
        return self.finding

    def _repr_html_(self) -> str:
        return to_html(page_report(self._findings, self._source, signed=False), embedded=True)

    @cached_property
    def _models(self) -> list[Record]:
        return plain([outcome_record(found) for found in self._findings.outcomes])

    def _records(self, key: str) -> list[Record]:
        return [
            {"prediction": model["prediction"], **record}
            for model in self._models
            for record in model.get(key, ())
        ]


def _summary(record: Record) -> Record:
    keys = ("prediction", "value", "rows", *REPORTED, "p_value", "verdict", "reliable", "passed")
    return {key: record[key] for key in (*keys, "within_p_value", "cutoff") if key in record}


def _frame(records: list[Record]) -> pd.DataFrame:
    """With NaN for what is undefined, and each interval as two columns of numbers."""

    def cells(key: str, value: Any) -> Record:
        if not key.endswith("_interval"):
            return {key: float("nan") if value is None else value}
        ends = zip(("low", "high"), value or [float("nan")] * 2, strict=True)
        # Only the upper end of a ratio can be without limit.
        return {
            key.replace("interval", end): float("inf") if at is None else at for end, at in ends
        }

    return pd.DataFrame(
        [{k: v for pair in record.items() for k, v in cells(*pair).items()} for record in records]
    )

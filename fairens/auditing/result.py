"""An audit's findings as Python users get them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairens.auditing.conclusion import conclusion
from fairens.auditing.findings import Findings
from fairens.auditing.records import REPORTED, Record, to_json
from fairens.auditing.report import Source, page_report
from fairens.reporting.document import Bullets, Paragraph
from fairens.reporting.page import to_html


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `fairens.audit` found. It shows as the report in a notebook, and prints as its finding.

    A table that was not asked for is empty. All but `proxies` have a column `prediction`, which
    names the model.

    Attributes
    ----------
    finding : str
        The conclusion in words.
    passed : bool
        False where a stated `max_gap` or `min_ratio` is broken.
    summary : DataFrame
        A row for each model: its gaps, impact ratio, accuracy, p-value and verdict.
    groups : DataFrame
        A row for each group of each attribute and of their crossing.
    within : DataFrame
        The summary inside each value of the `within` column.
    cutoffs, ranking, calibration : DataFrame
        For a `score`: the impact ratio and accuracy at other cut-offs, each group's AUC, and its
        share of positive labels in each band of scores.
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
    _source: Source

    @property
    def finding(self) -> str:
        lines = []
        for block in conclusion(self._findings):
            lines += [block.text] if isinstance(block, Paragraph) else []
            lines += [f"- {item}" for item in block.items] if isinstance(block, Bullets) else []
        return "\n".join(lines)

    @property
    def passed(self) -> bool:
        return self._findings.passed

    @property
    def notices(self) -> list[str]:
        return list(self._findings.notices)

    @property
    def summary(self) -> pd.DataFrame:
        return _frame([_summary(model) for model in self._models])

    @property
    def groups(self) -> pd.DataFrame:
        return _frame(
            [
                {"prediction": model["prediction"], "attribute": each["attribute"], **group}
                | {"reference": each["reference"], "unknown": each["unknown"]}
                for model in self._models
                for each in model["attributes"]
                for group in each["groups"]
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
    def drivers(self) -> pd.DataFrame:
        return _frame(self._records("drivers"))

    @property
    def proxies(self) -> pd.DataFrame:
        return _frame(self._data.get("proxies", []))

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
    def _data(self) -> Record:
        return self.to_dict()

    @property
    def _models(self) -> list[Record]:
        return self._data.get("models", [self._data])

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

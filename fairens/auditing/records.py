"""An audit's findings as plain data, for JSON and for DataFrames."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import isfinite
from typing import Any

import numpy as np

from fairens.auditing.comparisons import Comparison, Question, gravest, table_of
from fairens.auditing.findings import Findings, OutcomeFindings
from fairens.auditing.questions import estimate
from fairens.fairness.confusion import divide, noise_floor_of
from fairens.fairness.constraints import MEAN, RATES, SELECTION_RATE, TRUE_POSITIVE_RATE
from fairens.fairness.groups import Floats
from fairens.fairness.judging import VERDICTS, Verdict

Record = dict[str, Any]
REPORTED = ("sd", "eo", "fpr", "accuracy", "equalized_odds", "impact_ratio", "noise_floor")
RATE_KEYS = ("selection_rate", "tpr", "fpr", "precision", "accuracy")


def to_json(findings: Findings) -> Record:
    """The first outcome's findings, and under `models` those of each, where there are several."""
    models = [outcome_record(found) for found in findings.outcomes]
    data = dict(models[0])
    if findings.gated:
        stated = {name: getattr(findings.bounds, name) for name in ("max_gap", "min_ratio")}
        data |= stated | {"passed": findings.passed}
    if len(models) > 1:
        data["models"] = models
    if findings.options.proxies:
        data["proxies"] = proxy_records(findings)
    data["comparisons"] = table_of(findings.questions).to_dict("records")
    return plain(data | {"notices": findings.notices})


def outcome_record(found: OutcomeFindings) -> Record:
    data = {"prediction": found.outcome.name, **_summary(found)}
    if found.gate:
        data["passed"] = found.passed
    if found.parts:
        data["within"] = [{"value": part, **_summary(found, part)} for part in found.parts]
        data["within_p_value"] = found.drift.p_value if found.drift else None
    if found.outcome.scores is not None:
        data["cutoff"] = found.outcome.cutoff
    if found.scores:
        data |= {name: table.to_dict("records") for name, table in vars(found.scores).items()}
    if found.drivers is not None:
        data["drivers"] = [
            {"attribute": question.groups.attribute, "rate": question.measure.key}
            | {"group": pair.group, "other": pair.other, "gap": pair.gap}
            | {"column": name, "part": part}
            for drivers in found.drivers
            for question, pair in [(drivers.comparison.question, drivers.comparison.pair)]
            for name, part in [*drivers.parts.items(), (None, drivers.remainder)]
        ]
    if found.situation is not None:
        data["situation"] = found.situation.to_dict("records")
    if found.subgroups:
        measure = {"measure": found.subgroups.measure}
        data["subgroups"] = [measure | asdict(subgroup) for subgroup in found.subgroups.found]
    return data


def proxy_records(findings: Findings) -> list[Record]:
    return [
        {"attribute": found.attribute, "column": name, "group": proxy.group, "auc": proxy.auc}
        | {"auc_interval": proxy.interval, "reveals": proxy.reveals}
        for found in findings.proxies
        for name, proxy in [(None, found.together), *found.columns.items()]
    ]


def described(question: Question) -> dict[str, Floats]:
    """[the figure and its interval's ends, group], for each figure that describes a group.

    `question` is of the main measure. The rates that need labels are undefined without them.
    """
    sample, groups = question.sample, question.groups
    found: dict[str, Any] = {question.measure.key: question.measured}
    if sample.labels is not None:
        known = np.where(np.isnan(sample.labels), np.nan, 1)
        swapped = replace(sample, outcomes=sample.labels == 1, labels=known * sample.outcomes)
        right = replace(sample, outcomes=sample.outcomes == sample.labels, labels=known)
        found |= {rate.key: estimate(sample, rate, groups)[0] for rate in RATES[1:]}
        for key, rows in (("precision", swapped), ("accuracy", right)):
            found[key] = estimate(rows, TRUE_POSITIVE_RATE, groups)[0]
    figures = {key: np.array([x.values.diagonal(), *x.interval()]) for key, x in found.items()}
    return dict.fromkeys(RATE_KEYS, np.full((3, groups.count), np.nan)) | figures


def unknown_people(question: Question) -> int:
    """Those whose group is blank, or stands for no answer."""
    groups, people = question.groups, question.sample.people
    return round(people[~groups.counted].sum() + question.measured.members[~groups.known].sum())


def plain(value: Any) -> Any:
    """Python's own types, with None for a number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not isfinite(value) else value


def _summary(found: OutcomeFindings, part: str | None = None) -> Record:
    judged, mains = found.judged(part=part), found.plain(part=part)
    figures = [described(main) for main in mains]
    attributes = [
        _attribute(main, own, [x for x in judged if x.groups.attribute == main.groups.attribute])
        for main, own in zip(mains, figures, strict=True)
    ]
    least = np.fmin.reduce([question.first.p_value for question in judged])
    last = mains[-1]
    return {
        **_metrics(last, figures[-1]),
        "p_value": np.minimum(least * len(mains), 1),
        "verdict": _worst([question.verdict for question in judged]),
        "reliable": last.reliable,
        "rows": round(last.sample.people[last.groups.counted].sum()),
        "groups": attributes[-1]["groups"],
        "attributes": attributes,
    }


def _metrics(main: Question, figures: dict[str, Floats]) -> Record:
    """Among the counted groups."""
    sample, counted = main.sample, main.first.counted[: main.groups.count]
    found = dict.fromkeys(REPORTED, np.nan)
    if sample.labels is not None:
        mass = sample.mass * (main.groups.counted & ~np.isnan(sample.labels))
        found["accuracy"] = divide(mass @ (sample.outcomes == sample.labels), mass.sum())
    if counted.sum() < 2:
        return found
    for name, rate in zip(("sd", "eo", "fpr"), RATES, strict=True):
        found[name] = np.ptp(figures[rate.key][0, counted])
    means = figures[main.measure.key][0, counted]
    if main.measure == SELECTION_RATE:
        means = means if main.outcome.favourable else 1 - means
        hits, totals = main.counts.hits[0], main.counts.totals[0]
        decisions = np.column_stack([totals - hits, hits])[: len(counted)][counted]
        found["noise_floor"] = noise_floor_of(decisions.round().astype(int))
    ratio = divide(means.min(), means.max()) if means.min() >= 0 else np.nan
    return found | {"equalized_odds": np.maximum(found["eo"], found["fpr"]), "impact_ratio": ratio}


def _attribute(main: Question, figures: dict[str, Floats], judged: Sequence[Question]) -> Record:
    count, reference = main.groups.count, main.reference
    rows = [_group(main, at, judged) for at in range(len(main.names))]
    for key, columns in figures.items():
        for row, (value, *ends) in zip(rows, columns.T.tolist(), strict=False):
            row |= {key: value, f"{key}_interval": ends if isfinite(value) else None}
    return {
        "attribute": main.groups.attribute,
        "reference": None if reference is None else main.names[reference],
        "unknown": unknown_people(main),
        "verdict": _worst([question.verdict for question in judged]),
        "groups": [row for row in rows[:count] if row["count"]],
        "small_groups": next(iter(rows[count:]), None),
    }


def _group(main: Question, at: int, judged: Sequence[Question]) -> Record:
    asked = [question for question in judged if at < len(question.names)]
    behind = gravest(question.of_group(at) for question in asked)
    pair = None if main.reference is None else Comparison(main, at, main.reference).pair
    return {
        "group": main.names[at],
        "count": round(main.counts.totals[0, at]),
        "selected": None if main.measure == MEAN else main.positives(at),
        main.measure.key: main.first.estimates.values[at, at],
        "impact_ratio": pair and pair.ratio,
        "impact_ratio_interval": pair.ratio_interval if pair and at != main.reference else None,
        "against": behind and behind.pair.other,
        "p_value": behind and behind.pair.p_value,
        "disadvantaged": bool(behind and behind.behind),
        "verdict": _worst([question.verdict_of(at) for question in asked]),
        "counted": main.first.counted[at],
    }


def _worst(verdicts: Sequence[Verdict]) -> Verdict:
    return max(verdicts, key=VERDICTS.index, default="undecided")

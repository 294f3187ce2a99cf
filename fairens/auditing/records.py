"""An audit's findings as plain data, for JSON and for DataFrames."""

from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np

from fairens.auditing.comparison import strongest
from fairens.auditing.decisions import people
from fairens.auditing.findings import Findings, ModelFindings
from fairens.auditing.gaps import Gaps
from fairens.auditing.within import Within
from fairens.fairness.constraints import RATES, SELECTION_RATE, TRUE_POSITIVE_RATE
from fairens.fairness.groups import Groups
from fairens.fairness.judging import VERDICTS, overall_verdict
from fairens.fairness.rates import GroupRates, Sample

Record = dict[str, Any]
REPORTED = ("sd", "eo", "fpr", "accuracy", "equalized_odds", "impact_ratio", "noise_floor")


def to_json(findings: Findings) -> Record:
    """The first model's findings, and under `models` those of each, where there are several."""
    models = [_model(each) for each in findings.models]
    data = dict(models[0])
    if findings.gated:
        stated = {name: getattr(findings.bounds, name) for name in ("max_gap", "min_ratio")}
        data |= stated | {"passed": findings.passed}
    if len(models) > 1:
        data["models"] = models
    if findings.options.proxies:
        data["proxies"] = [
            {"attribute": found.attribute, "column": name, "group": each.group, "auc": each.auc}
            | {"auc_interval": each.interval, "reveals": each.reveals}
            for found in findings.proxies
            for name, each in [(None, found.together), *found.columns.items()]
        ]
    if findings.options.drivers:
        for record in (data, *models):
            record.setdefault("drivers", [])
    return _plain(data | {"notices": findings.notices})


def error_rates(sample: Sample, groups: Groups) -> dict[str, GroupRates]:
    """Each rate that a group is described by. Without labels, all but the first are undefined."""
    found = {rate.key: sample.rates(rate, groups) for rate in RATES}
    if sample.labels is None:
        return found | dict.fromkeys(["precision", "accuracy"], found["tpr"])
    swapped = replace(sample, decisions=sample.labels, labels=sample.decisions)
    right = replace(sample, decisions=sample.decisions == sample.labels)
    return found | {
        "precision": swapped.rates(TRUE_POSITIVE_RATE, groups),
        "accuracy": right.rates(SELECTION_RATE, groups),
    }


def unknown_people(sample: Sample, groups: Groups) -> int:
    """Those whose group is blank, or stands for no answer."""
    unknown = np.append(np.isin(groups.names, [*groups.unknown]), True)
    return int(people(sample)[unknown[groups.codes]].sum())


def _model(found: ModelFindings) -> Record:
    data = {"prediction": found.model.name, **_gaps(found.gaps)}
    if found.gaps.gate:
        data["passed"] = found.gaps.passed
    if found.within:
        data |= _within(found.within)
    if found.scores:
        data["cutoff"] = found.model.cutoff
        data |= {name: table.to_dict("records") for name, table in vars(found.scores).items()}
    if found.drivers:
        data["drivers"] = [
            {"attribute": constraint.groups.attribute, "rate": constraint.rate.key}
            | {"group": pair.group, "other": pair.other, "gap": pair.gap}
            | {"column": name, "part": part}
            for each in found.drivers
            for constraint, pair in [(each.case.judgement.constraint, each.case.pair)]
            for name, part in [*each.parts.items(), (None, each.remainder)]
        ]
    if found.situation is not None:
        data["situation"] = found.situation.to_dict("records")
    return data


def _within(within: Within) -> Record:
    drift = within.drift
    return {
        "within": [{"value": value, **_gaps(gaps)} for value, gaps in within.parts.items()],
        "within_p_value": drift.p_value if drift else None,
    }


def _gaps(gaps: Gaps) -> Record:
    attributes = [_attribute(gaps, groups) for groups in gaps.groupings]
    return {
        **{name: gaps.metrics[name] for name in REPORTED},
        "p_value": gaps.p_value,
        "verdict": gaps.verdict,
        "reliable": gaps.reliable,
        "rows": gaps.rows,
        "groups": attributes[-1]["groups"],
        "attributes": attributes,
    }


def _attribute(gaps: Gaps, groups: Groups) -> Record:
    selection, judged = gaps.by_grouping[groups, SELECTION_RATE], gaps.comparisons(among=[groups])
    favourable = selection.limits[0].constraint.favourable
    rows = []
    for at, own in enumerate(selection.standings):
        case = strongest(each.standings[at].evidence for each in judged)
        rows.append(
            {
                "group": own.group,
                "count": own.count,
                "selected": own.wanted if favourable else own.count - own.wanted,
                "selection_rate": selection.limits[0].rates.rates[at],
                "impact_ratio": own.ratio,
                "impact_ratio_interval": getattr(own.against_reference, "ratio_interval", None),
                "against": case.pair.other if case else None,
                "p_value": case.pair.p_value if case else None,
                "disadvantaged": bool(case and case.behind),
                "verdict": max((each.standings[at].verdict for each in judged), key=VERDICTS.index),
                "counted": own.counted,
            }
        )
    for name, rates in error_rates(gaps.sample, groups).items():
        for row, rate, *ends in zip(rows, rates.rates, *rates.interval(), strict=False):
            row |= {name: rate, f"{name}_interval": None if np.isnan(rate) else ends}
    return {
        "attribute": groups.attribute,
        "reference": selection.reference,
        "unknown": unknown_people(gaps.sample, groups),
        "verdict": overall_verdict(limit for each in judged for limit in each.limits),
        "groups": rows[: groups.count],
        "small_groups": next(iter(rows[groups.count :]), None),
    }


def _plain(value: Any) -> Any:
    """Python's own types, with None for a number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not isfinite(value) else value

"""What a score would do at other cut-offs, and how well it ranks and fits each group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairens.auditing.decisions import AuditedModel, mass
from fairens.auditing.gaps import Gaps
from fairens.fairness.confusion import auc, divide
from fairens.fairness.constraints import FALSE_POSITIVE_RATE, SELECTION_RATE, TRUE_POSITIVE_RATE
from fairens.fairness.groups import Floats, Groups
from fairens.fairness.proportions import rate_interval
from fairens.fairness.rates import Sample

PERCENTILES = np.arange(2, 100, 2)
BANDS = 5


@dataclass(frozen=True, eq=False)
class ScoreFindings:
    """`ranking` and `calibration` are empty without labels."""

    cutoffs: pd.DataFrame
    ranking: pd.DataFrame
    calibration: pd.DataFrame


def examine_scores(model: AuditedModel, gaps: Gaps) -> ScoreFindings:
    scores, sample = np.asarray(model.scores), model.sample
    attributes = () if sample.labels is None else gaps.groupings
    return ScoreFindings(
        pd.DataFrame(_cutoffs(scores, gaps)),
        pd.DataFrame([row for each in attributes for row in _ranking(scores, sample, each)]),
        pd.DataFrame([row for each in attributes for row in _calibration(scores, sample, each)]),
    )


def auc_interval(area: Any, positives: Any, negatives: Any, level: float = 0.05) -> Any:
    """The exact interval for a rate among as many people as have the rarer label.

    An AUC varies no more than such a rate, however the scores are spread. Narrower intervals that
    assume a shape cover too seldom where one label's scores spread more than the other's.
    """
    return rate_interval(area, np.minimum(positives, negatives), level)


def _quantiles(scores: Floats, weights: Floats, shares: Floats) -> Floats:
    """The lowest score that has more than each share of the rows at or below it."""
    return -np.quantile(-scores, 1 - shares, weights=weights, method="inverted_cdf")


def _cutoffs(scores: Floats, gaps: Gaps) -> Iterator[dict[str, Any]]:
    sample, weights = gaps.sample, mass(gaps.sample)
    percentiles = _quantiles(scores, weights, PERCENTILES / 100)
    present = scores[sample.decisions].min(initial=np.inf)
    cutoffs = np.unique([*percentiles, *([present] if np.isfinite(present) else [])])
    reached = np.searchsorted(cutoffs, scores, side="right")

    def selected(codes: Any, count: int) -> tuple[Floats, Floats]:
        """[code, cut-off]: the weight at or above the cut-off; and each code's whole weight."""
        width = len(cutoffs) + 1
        cells = np.bincount((codes + 1) * width + reached, weights, (count + 1) * width)
        above = cells.reshape(-1, width)[1:, ::-1].cumsum(axis=1)[:, ::-1]
        return above[:, 1:], above[:, :1]

    labels = np.zeros(len(scores), int) if sample.labels is None else sample.labels.astype(int)
    chosen, by_label = selected(labels, 2)
    shares = chosen.sum(axis=0) / by_label.sum()
    right = (chosen[1] + by_label[0] - chosen[0]) / by_label.sum()
    for comparison in gaps.comparisons(SELECTION_RATE):
        groups, judged = comparison.groups, comparison.limits[0]
        rates = divide(*selected(groups.codes, groups.count))[judged.counted[: groups.count]]
        rates = rates if judged.constraint.favourable else 1 - rates
        ratios = divide(rates.min(axis=0), rates.max(axis=0) * (len(rates) > 1))
        for at, cutoff in enumerate(cutoffs):
            yield {
                "attribute": groups.attribute,
                "cutoff": cutoff,
                "present": cutoff == present,
                "selection_rate": shares[at],
                "impact_ratio": ratios[at],
                "accuracy": np.nan if sample.labels is None else right[at],
            }


def _ranking(scores: Floats, sample: Sample, groups: Groups) -> Iterator[dict[str, Any]]:
    weights, labels = mass(sample), np.asarray(sample.labels)
    sizes = [sample.rates(rate, groups).sizes for rate in (TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE)]
    outcomes = replace(sample, decisions=labels).rates(SELECTION_RATE, groups)
    means, (least, most) = groups.totals(weights * scores) / outcomes.totals[0], outcomes.interval()
    for at, name in enumerate(groups.names):
        rows = groups.codes == at
        area = auc(scores[rows], labels[rows], weights[rows])
        low, high = auc_interval(area, sizes[0][at], sizes[1][at])
        yield {
            "attribute": groups.attribute,
            "group": name,
            "auc": area,
            "auc_low": float(low),
            "auc_high": float(high),
            "mean_score": means[at],
            "label_rate": outcomes.rates[at],
            "label_rate_low": least[at],
            "label_rate_high": most[at],
        }


def _calibration(scores: Floats, sample: Sample, groups: Groups) -> Iterator[dict[str, Any]]:
    """In bands that all groups share, so that equal scores are compared."""
    weights = mass(sample)
    starts = np.unique([scores.min(), *_quantiles(scores, weights, np.arange(1, BANDS) / BANDS)])
    bands = np.searchsorted(starts, scores, side="right") - 1
    outcomes = replace(sample, decisions=np.asarray(sample.labels))
    for band, start in enumerate(starts):
        inside = groups.among(bands == band)
        found, end = outcomes.rates(SELECTION_RATE, inside), scores[bands == band].max()
        means, (low, high) = (
            divide(inside.totals(weights * scores), found.totals[0]),
            found.interval(),
        )
        for at in np.flatnonzero(found.members):
            yield {
                "attribute": groups.attribute,
                "group": groups.names[at],
                "score_from": start,
                "score_to": end,
                "count": int(found.members[at]),
                "mean_score": means[at],
                "label_rate": found.rates[at],
                "label_rate_low": low[at],
                "label_rate_high": high[at],
            }

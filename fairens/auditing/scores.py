"""What a score would do at other cut-offs, and how well it ranks and fits each group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairens.auditing.comparisons import Question
from fairens.auditing.outcomes import AuditedOutcome
from fairens.fairness.confusion import auc, divide
from fairens.fairness.constraints import SELECTION_RATE
from fairens.fairness.groups import Floats, Groups
from fairens.fairness.proportions import auc_interval
from fairens.fairness.rates import Sample

PERCENTILES = np.arange(2, 100, 2)
BANDS = 5


@dataclass(frozen=True, eq=False)
class ScoreFindings:
    """`ranking` and `calibration` are empty without labels."""

    cutoffs: pd.DataFrame
    ranking: pd.DataFrame
    calibration: pd.DataFrame


def examine_scores(outcome: AuditedOutcome, selections: Sequence[Question]) -> ScoreFindings:
    scores, sample = np.asarray(outcome.scores), outcome.sample
    cutoffs = pd.DataFrame(_cutoffs(scores, sample, selections))
    if sample.labels is None or np.isnan(sample.labels).all():
        return ScoreFindings(cutoffs, pd.DataFrame(), pd.DataFrame())
    known = ~np.isnan(sample.labels)
    labelled = replace(sample, outcomes=sample.labels == 1)[known]
    ranking, calibration = (
        pd.DataFrame(
            row for x in selections for row in rows(scores[known], labelled, x.groups[known])
        )
        for rows in (_ranking, _calibration)
    )
    return ScoreFindings(cutoffs, ranking, calibration)


def _quantiles(scores: Floats, weights: Floats, shares: Floats) -> Floats:
    """The lowest score that has more than each share of the rows at or below it."""
    return -np.quantile(-scores, 1 - shares, weights=weights, method="inverted_cdf")


def _cutoffs(
    scores: Floats, sample: Sample, selections: Sequence[Question]
) -> Iterator[dict[str, Any]]:
    weights = sample.mass
    percentiles = _quantiles(scores, weights, PERCENTILES / 100)
    present = scores[sample.outcomes].min(initial=np.inf)
    cutoffs = np.unique([*percentiles, *([present] if np.isfinite(present) else [])])
    reached = np.searchsorted(cutoffs, scores, side="right")

    def selected(codes: Any, count: int) -> tuple[Floats, Floats]:
        """[code, cut-off]: the weight at or above the cut-off; and each code's whole weight."""
        width = len(cutoffs) + 1
        cells = np.bincount((codes + 1) * width + reached, weights, (count + 1) * width)
        above = cells.reshape(-1, width)[1:, ::-1].cumsum(axis=1)[:, ::-1]
        return above[:, 1:], above[:, :1]

    labels = np.full(len(scores), np.nan) if sample.labels is None else sample.labels
    chosen, by_label = selected(np.nan_to_num(labels, nan=2).astype(int), 3)
    shares = chosen.sum(axis=0) / by_label.sum()
    right = divide(chosen[1] + by_label[0] - chosen[0], by_label[:2].sum())
    for question in selections:
        groups, judged = question.groups, question.first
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
                "accuracy": right[at],
            }


def _ranking(scores: Floats, sample: Sample, groups: Groups) -> Iterator[dict[str, Any]]:
    weights, labels = sample.mass, sample.outcomes
    sizes = [sample.kish_sizes(groups.among(labels == label)) for label in (True, False)]
    outcomes = sample.rates(SELECTION_RATE, groups)
    means = divide(groups.totals(weights * scores), outcomes.totals[0])
    least, most = outcomes.interval()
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
    weights = sample.mass
    starts = np.unique([scores.min(), *_quantiles(scores, weights, np.arange(1, BANDS) / BANDS)])
    bands = np.searchsorted(starts, scores, side="right") - 1
    for band, start in enumerate(starts):
        inside = groups.among(bands == band)
        found, end = sample.rates(SELECTION_RATE, inside), scores[bands == band].max()
        means = divide(inside.totals(weights * scores), found.totals[0])
        low, high = found.interval()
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

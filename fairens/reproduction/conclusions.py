"""Whether each conclusion holds, by the corrected paired test with Holm's adjustment."""

import numpy as np
import pandas as pd

from fairens.reporting.document import p_value
from fairens.reporting.statistics import LEVEL, holm, paired_test
from fairens.reproduction.claims import CLAIMS, Differences
from fairens.reproduction.evidence import Evidence, MissingError, bundled, recorded

COLUMNS = ["paper", "conclusion", "experiment", "verdict", "evidence", "source"]


def judge_conclusions(evidence: Evidence) -> pd.DataFrame:
    """A conclusion whose sweep was not run here keeps its recorded verdict, marked as such."""
    lines = []
    for claim in CLAIMS:
        for experiment in claim.experiments:
            splits = bundled(experiment).splits
            try:
                differences = claim.differences(evidence, experiment)
                outcome = (*weigh(differences, claim.needs, splits.overlap), "this run")
            except MissingError as missing:
                outcome = _earlier(claim.text, experiment, needs_sweep=str(missing) != experiment)
            lines.append((claim.paper, claim.text, experiment, *outcome))
    return pd.DataFrame(lines, columns=COLUMNS)


def weigh(differences: Differences, needs: str, overlap: float) -> tuple[str, str]:
    """A verdict, and the comparisons behind it. A positive difference favours the paper."""
    means = np.array([each.mean() for each in differences.values()])
    if needs == "exact":
        return "holds" if means.min() > 0 else "fails", f"{', '.join(differences)}: {means[0]:+.3f}"

    p_values = holm([paired_test(each, overlap) for each in differences.values()])
    backing, against = (p_values < LEVEL) & (means > 0), (p_values < LEVEL) & (means < 0)
    if needs == "most":
        holds, fails = backing.mean() > 0.5, against.mean() >= 0.5
    else:
        holds, fails = not against.any() if needs == "none" else backing.all(), against.any()

    weakest = int(np.where(against, means - 2, means).argmin())
    words = (
        f"{backing.sum()} of {len(means)} for, {against.sum()} against; least favourable: "
        f"{list(differences)[weakest]} ({means[weakest]:+z.3f}, {p_value(p_values[weakest])})"
    )
    if not any(each.any() for each in differences.values()):
        words = "no difference at all, in any split"
    return "holds" if holds else "fails" if fails else "inconclusive", words


def _earlier(conclusion: str, experiment: str, needs_sweep: bool) -> tuple[str, str, str]:
    table = recorded("conclusions")
    lines = table[(table["conclusion"] == conclusion) & (table["experiment"] == experiment)]
    if needs_sweep and len(lines):
        return lines["verdict"].iloc[0], lines["evidence"].iloc[0], "recorded"
    return "missing", "fewer than 50 splits", "this run"

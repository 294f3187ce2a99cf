"""Whether each conclusion holds, by the corrected paired test with Holm's adjustment."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fairens.document.wording import p_words
from fairens.fairness.groups import Floats
from fairens.fairness.statistics import LEVEL, holm, paired_test
from fairens.reproduction.choices import CHOICES
from fairens.reproduction.claims import (
    CLAIMS,
    EXPERIMENTS,
    LATER_ROUNDS,
    ROUNDS,
    SWEEP_CLAIMS,
    Claim,
    Comparison,
    trade_off,
)
from fairens.reproduction.trial_tables import (
    MissingError,
    Trials,
    TrialTables,
    bundled,
    found_or_recorded,
    recorded,
)

COLUMNS = ["paper", "conclusion", "experiment", "verdict", "evidence", "note", "source"]
LITERAL_ROWS = {"Literal": "weights of mean 1", "LiteralSum": "weights that sum to 1"}


class Weighed(NamedTuple):
    verdict: str
    evidence: str
    leans: bool  # the means alone are as the paper says, whether or not the test can tell


def judge_conclusions(evidence: TrialTables) -> pd.DataFrame:
    """One verdict for each conclusion and experiment, under our reading.

    A conclusion whose sweep was not run here keeps its recorded verdict, marked as such.
    """
    lines = []
    for claim in CLAIMS:
        for experiment in claim.experiments:
            ours = evidence.ours(experiment)
            try:
                verdict, words, _ = _judge(claim.differences, ours, claim.needs, claim.alternatives)
                outcome = verdict, words, _note(claim, verdict, ours), "this run"
            except MissingError as missing:
                outcome = _earlier(claim.text, experiment, needs_sweep=str(missing) != experiment)
            lines.append((claim.paper, claim.text, experiment, *outcome))
    return pd.DataFrame(lines, columns=COLUMNS)


def count_readings(evidence: TrialTables) -> pd.DataFrame:
    """For each conclusion and experiment: the readings that test it, and those that support it."""

    def count(experiment: str) -> pd.DataFrame:
        lines = []
        for claim in (claim for claim in CLAIMS if experiment in claim.experiments):
            differences = claim.differences(evidence.readings(experiment))
            stacked = np.stack(list(differences.values()), axis=1)  # [reading, difference, split]
            tested = stacked[np.all(np.isfinite(stacked).any(axis=2), axis=1)]
            # Most readings differ only in choices that this conclusion does not depend on.
            distinct, copies = np.unique(tested, axis=0, return_counts=True)
            rule = claim.needs, bundled(experiment).splits.overlap, claim.alternatives
            results = [weigh(dict(zip(differences, each, strict=True)), *rule) for each in distinct]
            hold = copies @ [result.verdict == "holds" for result in results]
            lean = copies @ [result.leans for result in results]
            lines.append((claim.text, experiment, len(tested), hold, lean))
        return pd.DataFrame(lines, columns=["conclusion", "experiment", "readings", "hold", "lean"])

    return found_or_recorded("shares", "experiment", CHOICES, count)


def judge_scorings(evidence: TrialTables) -> pd.DataFrame:
    """The conclusions about m, k and r under the literal update, by decisions and unrounded."""

    def judge(experiment: str) -> pd.DataFrame:
        scores = evidence.scores(experiment)
        lines = [
            (claim.text, experiment, scoring, *_judge(claim.differences, scores, reading=place)[:2])
            for claim in (*SWEEP_CLAIMS, LATER_ROUNDS)
            for place, scoring in enumerate(scores.readings["scoring"])
        ]
        columns = ["conclusion", "experiment", "scoring", "verdict", "evidence"]
        return pd.DataFrame(lines, columns=columns)

    return found_or_recorded("scorings", "experiment", EXPERIMENTS["ensemble"], judge)


def weigh(
    differences: dict[str, Floats], needs: str, overlap: float, alternatives: int = 1
) -> Weighed:
    """A verdict, and the comparisons behind it. A positive difference favours the paper."""
    means = np.array([np.nanmean(values) for values in differences.values()])
    if needs == "exact":
        holds, words = means.min() > 0, f"{', '.join(differences)}: {means[0]:+.3f}"
        return Weighed("holds" if holds else "fails", words, bool(holds))

    p_values = holm([paired_test(values, overlap) for values in differences.values()])
    backing, against = (p_values < LEVEL) & (means > 0), (p_values < LEVEL) & (means < 0)
    # No test can reject an effect of exactly zero in every split, but it is plainly not there.
    absent = np.array([np.nanmax(abs(values)) < 1e-12 for values in differences.values()])
    runs = np.arange(len(means)).reshape(alternatives, -1)
    if needs == "none":
        holds, fails, leans = ~against.any(), against.any(), (means >= 0).all()
    elif needs == "most":
        holds, fails = backing.mean() > 0.5, (against | absent).mean() >= 0.5
        leans = (means > 0).mean() > 0.5
    else:
        holds, leans = (shown[runs].all(axis=1).any() for shown in (backing, means > 0))
        fails = (against | absent)[runs].any(axis=1).all()

    support = (means - 4 * against - 2 * absent)[runs]
    best = support.min(axis=1).argmax()
    weakest = runs[best, support[best].argmin()]
    words = (
        f"{backing.sum()} of {len(means)} for, {against.sum()} against"
        f"{f', {absent.sum()} exactly zero' if absent.any() else ''}; "
        f"least favourable{' for the best method' * (alternatives > 1)}: "
        f"{list(differences)[weakest]} ({means[weakest]:+z.3f}, {p_words(p_values[weakest])})"
    )
    if absent.all():
        words = "no difference at all, in any split"
    return Weighed("holds" if holds else "fails" if fails else "inconclusive", words, bool(leans))


def _judge(
    compare: Comparison, trials: Trials, needs: str = "all", alternatives: int = 1, reading: int = 0
) -> Weighed:
    differences = {name: values[reading] for name, values in compare(trials).items()}
    return weigh(differences, needs, bundled(trials.experiment).splits.overlap, alternatives)


def _note(claim: Claim, verdict: str, ours: Trials) -> str:
    if claim is ROUNDS:
        verdicts = (
            f"{_judge(trade_off('n_estimators', row), ours).verdict} with {weights}"
            for row, weights in LITERAL_ROWS.items()
        )
        return f"Without stopping rules: {'; '.join(verdicts)}."
    if verdict == "holds" and claim.caveat and _judge(claim.caveat.unless, ours).verdict != "holds":
        return claim.caveat.text
    return ""


def _earlier(conclusion: str, experiment: str, needs_sweep: bool) -> tuple[str, str, str, str]:
    table = recorded("conclusions")
    lines = table[(table["conclusion"] == conclusion) & (table["experiment"] == experiment)]
    if needs_sweep and len(lines):
        verdict, words, note = lines[["verdict", "evidence", "note"]].iloc[0]
        return verdict, words, note, "recorded"
    return "missing", "fewer than 50 splits", "", "this run"

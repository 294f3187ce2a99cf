"""Each paper's conclusions, as differences over splits that the paper says are above zero."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairens.fairness.groups import Floats
from fairens.reproduction.published import published
from fairens.reproduction.trial_tables import Trials

Differences = dict[str, Floats]  # each is [reading, split]
Comparison = Callable[[Trials], Differences]

EXPERIMENTS = {"ensemble": ("crime", "credit"), "cbr": ("compas", "uci_cc", "census", "exemplar")}


@dataclass(frozen=True)
class Caveat:
    """What to say of a conclusion that holds, unless these differences are shown too."""

    text: str
    unless: Comparison


@dataclass(frozen=True)
class Claim:
    """needs: "all" or "most" of the differences to be shown; "none" where the paper says that
    no difference is below zero; "exact" where it speaks of these splits and no test applies.

    alternatives: the differences come in this many equal runs, and "all" of any one run will do.
    """

    paper: str
    text: str
    differences: Comparison
    needs: Literal["all", "most", "none", "exact"] = "all"
    only: tuple[str, ...] = ()
    caveat: Caveat | None = None
    alternatives: int = 1

    @property
    def experiments(self) -> tuple[str, ...]:
        return self.only or EXPERIMENTS[self.paper]


def lower(ones: str, others: str, metrics: str = "sd", margin: float = 0.0) -> Comparison:
    """Each of `ones` is lower than each of `others`, or higher by at most `margin`."""

    def differences(trials: Trials) -> Differences:
        value = trials.values
        return {
            f"{metric}, {one} against {other}": value(other, metric) - value(one, metric) + margin
            for metric in metrics.split()
            for one in ones.split()
            for other in others.split()
        }

    return differences


def trade_off(parameter: str, methods: str, start: int = 0) -> Comparison:
    """From the sweep's first value, or from `start`, to its last, SD falls and error rises."""

    def differences(trials: Trials) -> Differences:
        differences = {}
        for method in methods.split():
            values = trials.swept(method, parameter)
            least, *_, most = ({parameter: value} for value in values if value >= start)
            for words, metric, sign in (("fall in sd", "sd", -1), ("rise in error", "error", 1)):
                ends = [trials.values(method, metric, **point) for point in (least, most)]
                differences[f"{method}'s {words}"] = sign * (ends[1] - ends[0])
        return differences

    return differences


def _lowest_at(
    method: str, parameter: str, best: dict[str, float] | float, rivals: Sequence[float] = ()
) -> Comparison:
    """SD is lower at `best` than at each of the `rivals`, by default every other value swept."""

    def differences(trials: Trials) -> Differences:
        def at(value: Any) -> Floats:
            return trials.values(method, "sd", **{parameter: value})

        chosen = best[trials.experiment] if isinstance(best, dict) else best
        others = [rival for rival in rivals or trials.swept(method, parameter) if rival != chosen]
        return {f"sd, {chosen} against {value:g}": at(value) - at(chosen) for value in others}

    return differences


def _no_overlap(trials: Trials) -> Differences:
    bagging, boost = (trials.values(method, "sd") for method in ("Bagging", "SituationBoost"))
    apart = np.nanmin(bagging, axis=1) - np.nanmax(boost, axis=1)
    return {"bagging's best less the method's worst": apart[:, None]}


def _half_the_budget(trials: Trials) -> Differences:
    sizes = published().query("metric == 'records'").set_index("experiment")["value"]
    budget = int(0.02 * 0.7 * int(sizes[trials.experiment]))
    return {"half less the share used": 0.5 - trials.values("LF", "flips") / budget}


_IDLE_FAIRRET = Caveat(
    "Our FairRet does not narrow the gap here, so this is in effect a comparison with Base.",
    unless=lower("FairRet", "Base"),
)
ROUNDS = Claim(
    "ensemble", "SD falls and error rises with m", trade_off("n_estimators", "SituationBoost")
)
SWEEP_CLAIMS = [
    ROUNDS,
    Claim(
        "ensemble",
        "SD is lowest at k = 11 (crime) and 15 (credit)",
        _lowest_at("SituationBoost", "n_neighbors", {"crime": 11, "credit": 15}),
    ),
    Claim(
        "ensemble",
        "SD is lowest at a middling r",
        _lowest_at("SituationBoost", "threshold", 0.25, rivals=(0, 0.5)),
    ),
]
# Unrounded scores of the first rounds exceed 1, which inflates their error. This start was chosen
# after seeing that, so it is shown beside the conclusion and is not counted.
LATER_ROUNDS = Claim(
    "ensemble",
    "SD falls and error rises from m = 5 on",
    trade_off("n_estimators", "SituationBoost", start=5),
)
MAIN_CLAIMS = {
    "ensemble": Claim(
        "ensemble",
        "The method has the lowest SD and EO of the five",
        lower("SituationBoost", "LR FairLR Bagging AdaBoost", "sd eo"),
    ),
    "cbr": Claim(
        "cbr",
        "One of LF, CW and WA has the lowest SD",
        lower("LF CW WA", "Base FairRet"),
        alternatives=3,
    ),
}
CLAIMS = [
    MAIN_CLAIMS["ensemble"],
    Claim(
        "ensemble",
        "Bagging and AdaBoost do not improve on LR",
        lower("LR", "Bagging AdaBoost"),
        needs="none",
    ),
    Claim(
        "ensemble",
        "Bagging and AdaBoost are less fair than FairLR",
        lower("FairLR", "Bagging AdaBoost"),
        caveat=Caveat(
            "Our FairLR is no more accurate here than a constant, whose SD is 0.",
            unless=lower("FairLR", "Constant", "error"),
        ),
    ),
    Claim(
        "ensemble",
        "Bagging's best split is worse than the method's worst",
        _no_overlap,
        needs="exact",
        only=("crime",),
    ),
    *SWEEP_CLAIMS,
    MAIN_CLAIMS["cbr"],
    # FairRet is the paper's rival, and ours is home-made, so its failures count for nothing here.
    *(Claim("cbr", f"{name} lowers SD", lower(name, "Base")) for name in ("LF", "CW", "WA")),
    Claim("cbr", "Base is the most accurate", lower("Base", "LF CW WA", "error")),
    Claim(
        "cbr",
        "CW and WA have lower SD than FairRet",
        lower("CW WA", "FairRet"),
        caveat=_IDLE_FAIRRET,
    ),
    Claim(
        "cbr",
        "Most of LF, CW and WA are within 1.5 points of FairRet's accuracy",
        lower("LF CW WA", "FairRet", "error", margin=0.015),
        needs="most",
        caveat=_IDLE_FAIRRET,
    ),
    Claim("cbr", "LF stops well inside its budget", _half_the_budget),
    # Four votes of 0.2 still lose to one of 1, so at k = 5 that λ is the same model as 0.1.
    Claim(
        "cbr",
        "λ near 0.1 is best",
        _lowest_at("CW", "lam", 0.1, rivals=(0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)),
    ),
    Claim(
        "cbr",
        "A larger k gives lower SD and lower accuracy",
        trade_off("n_neighbors", "LF CW WA"),
    ),
]

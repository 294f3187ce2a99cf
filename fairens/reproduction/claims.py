"""Each paper's conclusions, as differences over splits that the paper says are above zero."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from fairens.reproduction.cells import published
from fairens.reproduction.evidence import Evidence, bundled

Differences = dict[str, pd.Series]

EXPERIMENTS = {"ensemble": ("crime", "credit"), "cbr": ("compas", "uci_cc", "census", "exemplar")}


@dataclass(frozen=True)
class Claim:
    """needs: "all" or "most" of the differences to be shown; "none" where the paper says that
    no difference is below zero; "exact" where it speaks of these splits and no test applies."""

    paper: str
    text: str
    differences: Callable[[Evidence, str], Differences]
    needs: Literal["all", "most", "none", "exact"] = "all"
    only: tuple[str, ...] = ()

    @property
    def experiments(self) -> tuple[str, ...]:
        return self.only or EXPERIMENTS[self.paper]


def lower(
    ones: str, others: str, metrics: str = "sd", margin: float = 0.0
) -> Callable[[Evidence, str], Differences]:
    """Each of `ones` is lower than each of `others`, or higher by at most `margin`."""

    def differences(evidence: Evidence, experiment: str) -> Differences:
        value = partial(evidence.values, experiment)
        return {
            f"{metric}, {one} against {other}": value(other, metric) - value(one, metric) + margin
            for metric in metrics.split()
            for one in ones.split()
            for other in others.split()
        }

    return differences


def _trade_off(
    sweep: str, parameter: str, methods: tuple[str, ...], small: int, large: int
) -> Callable[[Evidence, str], Differences]:
    """From the sweep's one end to its other, SD falls and error rises."""

    def differences(evidence: Evidence, experiment: str) -> Differences:
        def rise(method: str, metric: str) -> pd.Series:
            at = partial(evidence.values, f"{experiment}_{sweep}", method, metric)
            return at(**{parameter: large}) - at(**{parameter: small})

        falls = {f"{method}'s fall in sd": -rise(method, "sd") for method in methods}
        return falls | {f"{method}'s rise in error": rise(method, "error") for method in methods}

    return differences


def _lowest_at(
    sweep: str, parameter: str, best: dict[str, float] | float, rivals: Callable[[float], bool]
) -> Callable[[Evidence, str], Differences]:
    """SD is lower at `best` than at each of the sweep's other values that is a rival."""

    def differences(evidence: Evidence, experiment: str) -> Differences:
        config = f"{experiment}_{sweep}"
        entry = bundled(config).methods[0]
        chosen = best[experiment] if isinstance(best, dict) else best
        at = partial(evidence.values, config, str(entry.label), "sd")
        return {
            f"sd, {chosen} against {value}": at(**{parameter: value}) - at(**{parameter: chosen})
            for value in entry.grid[parameter]
            if value != chosen and rivals(value)
        }

    return differences


def _no_overlap(evidence: Evidence, experiment: str) -> Differences:
    bagging, boost = (evidence.values(experiment, m, "sd") for m in ("Bagging", "SituationBoost"))
    return {"bagging's best less the method's worst": pd.Series([bagging.min() - boost.max()])}


def _half_the_budget(evidence: Evidence, experiment: str) -> Differences:
    [records] = published().query("experiment == @experiment and metric == 'records'")["value"]
    budget = int(0.02 * 0.7 * int(records))
    return {"half less the share used": 0.5 - evidence.values(experiment, "LF", "flips") / budget}


def _rounds(reading: str, row: str) -> Claim:
    text = f"SD falls and error rises with m ({reading})"
    return Claim("ensemble", text, _trade_off("m", "n_estimators", (row,), 1, 100))


CLAIMS = [
    Claim(
        "ensemble",
        "The method has the lowest SD and EO of the five",
        lower("SituationBoost", "LR FairLR Bagging AdaBoost", "sd eo"),
    ),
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
    ),
    Claim(
        "ensemble",
        "Bagging's best split is worse than the method's worst",
        _no_overlap,
        needs="exact",
        only=("crime",),
    ),
    _rounds("with stopping rules", "SituationBoost"),
    _rounds("literal, weights of mean 1", "Literal"),
    _rounds("literal, weights that sum to 1", "LiteralSum"),
    Claim(
        "ensemble",
        "SD is lowest at k = 11 (crime) and 15 (credit)",
        _lowest_at("k", "n_neighbors", {"crime": 11, "credit": 15}, lambda k: True),
    ),
    Claim(
        "ensemble",
        "SD is lowest at a middling r",
        _lowest_at("r", "threshold", 0.25, lambda r: r in (0, 0.5)),
    ),
    Claim("cbr", "FairRet, LF, CW and WA each lower SD", lower("FairRet LF CW WA", "Base")),
    Claim("cbr", "Base is the most accurate", lower("Base", "FairRet LF CW WA", "error")),
    Claim("cbr", "CW and WA have lower SD than FairRet", lower("CW WA", "FairRet")),
    Claim(
        "cbr",
        "Most of LF, CW and WA are within 1.5 points of FairRet's accuracy",
        lower("LF CW WA", "FairRet", "error", margin=0.015),
        needs="most",
    ),
    Claim("cbr", "LF stops well inside its budget", _half_the_budget),
    Claim("cbr", "λ near 0.1 is best", _lowest_at("lam", "lam", 0.1, lambda lam: lam > 0.2)),
    Claim(
        "cbr",
        "A larger k gives lower SD and lower accuracy",
        _trade_off("k", "n_neighbors", ("LF", "CW", "WA"), 3, 25),
    ),
]

"""What each paper leaves open. A reading takes one option of every choice."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

Reading = Mapping[str, str]  # the option taken, by choice

OURS = "our main configs take it"
GUESS = "a guess"
_SCRIPTS = "the first author's scripts"

# Each choice's options, ours first, with what points to each. Nothing points to a guess.
_ENSEMBLE = {
    "scaling": {"standardised": OURS, "unscaled": _SCRIPTS},
    "class_weights": {"equal": OURS, "balanced": _SCRIPTS},
    "baselines": {"as stated": OURS, "as scripted": _SCRIPTS},
    "eta": {"30": OURS, "3": GUESS},
    "update": {
        "published": OURS,
        "literal": "Algorithm 1",
        "literal from 1/n": "Algorithm 1",
        "misclassified": _SCRIPTS,
    },
    "scoring": {"decisions": OURS, "unrounded": f"Equation 8, and {_SCRIPTS}"},
}
_CASE_BASED = {
    "scaling": {"standardised": OURS, "unscaled": GUESS, "0 to 1": GUESS},
    "cw": {"cw": OURS, "cw_swapped": GUESS, "cw_by_label": GUESS},
    "wa": {"wa": OURS, "wa_true_labels": GUESS, "wa_times_prior": GUESS, "wa_query_group": GUESS},
    "vote": {"larger": OURS, "half": GUESS},
}
_ENCODING = {"encoding": {"codes": OURS, "one-hot": GUESS}}  # for tables with columns of words
_FEATURES = {"all": OURS, "with group": GUESS}
_COARSE = {"features": _FEATURES | {"coarse": GUESS}}

CHOICES: dict[str, dict[str, dict[str, str]]] = {
    "crime": {
        "group": {"racepctblack": OURS, "racePctAsian": GUESS},
        "features": {"all": OURS, "with group and target": _SCRIPTS},
        **_ENSEMBLE,
    },
    "credit": {"features": {"all": OURS, "with group": _SCRIPTS}, **_ENSEMBLE},
    "compas": {
        "features": _FEATURES | {"with event": "ProPublica's file; the paper lists no columns"},
        **_ENCODING,
        **_CASE_BASED,
    },
    "uci_cc": _COARSE | _CASE_BASED,
    "census": _COARSE | _ENCODING | _CASE_BASED,
    "exemplar": _COARSE | _CASE_BASED,
}
CHOICE_NAMES = list(dict.fromkeys(name for own in CHOICES.values() for name in own))
PREPARATION = ("group", "features", "encoding", "scaling")  # the choices that make the matrix


def readings(experiment: str, among: Iterable[str] | None = None) -> Iterator[dict[str, str]]:
    """Every combination of options, ours first. `among` limits it to some of the choices."""
    choices = CHOICES[experiment]
    names = [name for name in choices if among is None or name in among]
    for options in product(*(choices[name] for name in names)):
        yield dict(zip(names, options, strict=True))


def departures(experiment: str, reading: Reading) -> dict[str, str]:
    """Each option that is not ours, as "choice: option", with what points to it."""
    grounds = {
        f"{name}: {option}": CHOICES[experiment][name][option] for name, option in reading.items()
    }
    return {option: ground for option, ground in grounds.items() if ground != OURS}

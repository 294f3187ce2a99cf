"""Which readings reach each published cell, and whether any one reaches a whole table."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fairens.fairness.groups import Floats, Mask
from fairens.reproduction.choices import CHOICES, GUESS, departures
from fairens.reproduction.claims import EXPERIMENTS
from fairens.reproduction.published import FACTS, KEY, subject
from fairens.reproduction.trial_tables import (
    ManyReadings,
    MissingError,
    TrialTables,
    found_or_recorded,
)

MATCHES = "matches"
ACCOUNTED, GUESSED, UNREACHED = "accounted for", "reached only by a guess", "out of reach"
COLUMNS = [*KEY, "value", "account", "low", "high", "nearest", "reading", "misses", "proof"]
# Each set of cells that one reading might have made, as a query.
SCOPES = {
    **{f"Table {name}": f"table == '{name}'" for name in ("I", "II", "2", "3", "4")},
    **{f"Tables 2 to 4, {name}": f"experiment == '{name}'" for name in EXPERIMENTS["cbr"]},
}


def reaches(cell: Any, means: Floats) -> Mask:
    """Within the cell's tolerance, and for a differing cell three times as near as we are.

    The tolerance comes from our own 50 splits, so a reading gains nothing by being unstable. The
    second condition keeps the noise of a few splits from reaching a cell that only just differs.
    """
    allowed = cell.tolerance
    if cell.verdict == "differs":
        allowed = min(allowed, abs(cell.ours - float(cell.value)) / 3)
    return abs(means - float(cell.value)) <= allowed


def explain_cells(cells: pd.DataFrame, evidence: TrialTables) -> pd.DataFrame:
    def explain(experiment: str) -> pd.DataFrame:
        own = _judged(cells[cells["experiment"] == experiment])
        grid = evidence.readings(experiment)
        lines = [_explain(cell, own, grid) for cell in own.itertuples()]
        return pd.DataFrame(lines, columns=COLUMNS).fillna(dict.fromkeys(COLUMNS[-3:], ""))

    return found_or_recorded("explanations", "experiment", CHOICES, explain)


def explain_tables(cells: pd.DataFrame, evidence: TrialTables) -> pd.DataFrame:
    """For each scope, the reading that reaches most of its cells, without guesses and with."""
    results = cells[cells["method"].map(subject) != FACTS]

    def explain(scope: str) -> pd.DataFrame:
        own = _judged(results.query(SCOPES[scope]))
        line: dict[str, Any] = {"scope": scope, "cells": len(own)}
        line["ours"], _ = _best_reading(own, evidence, "departures == 0")
        for name, allowed in (("grounded", "guesses == 0"), ("any", "guesses >= 0")):
            line[name], line[f"{name}_reading"] = _best_reading(own, evidence, allowed)
        return pd.DataFrame([line])

    return found_or_recorded("tables", "scope", SCOPES, explain)


def _explain(cell: Any, cells: pd.DataFrame, grid: ManyReadings) -> dict[str, Any]:
    line = {name: getattr(cell, name) for name in (*KEY, "value")}
    if subject(cell.method) == FACTS:
        proof = "It is counted from the source file, and no reading changes the file's rows."
        differs = {"account": UNREACHED, "proof": proof}
        return line | (differs if cell.verdict == "differs" else {"account": MATCHES})

    means = _means(cell, grid)
    line |= {"low": np.nanmin(means), "high": np.nanmax(means)}
    line["proof"] = _idle_adaptation(grid) if cell.method == "WA" else ""
    if cell.verdict == "match":
        return line | {"account": MATCHES}

    reached, distances, costs = reaches(cell, means), abs(means - float(cell.value)), _costs(grid)
    row = cells[cells["method"] == cell.method]
    missed = {cell.metric: ~reaches(cell, _means(cell, grid)) for cell in row.itertuples()}
    # Of readings that reach the cell: one with no guess, then the one that misses least of its row.
    # lexsort takes its last key first.
    ranks = [distances, costs["departures"], sum(missed.values()), costs["guesses"] > 0, ~reached]
    best = np.lexsort(np.array(ranks if reached.any() else [costs["departures"], distances]))[0]
    account = UNREACHED if not reached.any() else GUESSED if costs["guesses"][best] else ACCOUNTED
    words = _words(departures(cell.experiment, grid.readings.iloc[best]))
    return line | {
        "account": account,
        "nearest": means[best],
        "reading": words,
        "misses": ", ".join(m for m, each in missed.items() if each[best] and m != cell.metric),
    }


def _idle_adaptation(grid: ManyReadings) -> str:
    """Two votes beat three only if they weigh more than 1.5 times as much."""
    ratio = grid.values("WA", "weight_ratio")[grid.readings["wa"] == "wa"].max()
    if ratio >= 1.5:
        return ""
    return (
        "In every split, scaling and feature set tried, Equation 7's largest weight is at "
        f"most {ratio:.2f} times its smallest. Two neighbours outvote three only above 1.5, so "
        "WA as printed makes exactly Base's decisions, while the paper's two rows differ."
    )


def _best_reading(cells: pd.DataFrame, evidence: TrialTables, allowed: str) -> tuple[int, str]:
    """Across datasets, a reading is the same but for each dataset's own columns."""
    tables = {}
    for experiment, own in cells.groupby("experiment", sort=False):
        grid = evidence.readings(experiment)
        reached = sum(reaches(cell, _means(cell, grid)) for cell in own.itertuples())
        table = pd.concat([grid.readings, _costs(grid)], axis=1).assign(reached=reached)
        table = table.query(allowed)
        tables[experiment] = table.sort_values(["reached", "departures"], ascending=[False, True])

    own_columns = ("features", "encoding") if len(tables) > 1 else ()
    shared = [name for name in CHOICES[experiment] if name not in own_columns]
    best = {name: table.drop_duplicates(shared).set_index(shared) for name, table in tables.items()}
    totals: Any = sum(table[["reached", "departures"]] for table in best.values())
    options = totals.sort_values(["reached", "departures"], ascending=[False, True]).index[0]

    taken = list(departures(experiment, dict(zip(shared, options, strict=True))))
    for name, table in best.items():
        reading = {c: table.loc[options, c] for c in own_columns if c in CHOICES[name]}
        taken += [f"{name} {option}" for option in departures(name, reading)]
    return int(totals.loc[options, "reached"]), _words(taken)


def _judged(cells: pd.DataFrame) -> pd.DataFrame:
    if (cells["verdict"] == "missing").any():
        raise MissingError
    return cells


def _means(cell: Any, grid: ManyReadings) -> Floats:
    """NaN where the model has no gap in any split, as a constant has: no published row is so."""
    means = np.nanmean(grid.values(cell.method, cell.metric), axis=1)
    return np.where(grid.values(cell.method, "sd").any(axis=1), means, np.nan)


@cache
def _costs(grid: ManyReadings) -> pd.DataFrame:
    """For each reading, how many of its options are not ours, and how many are guesses."""
    grounds = [
        list(departures(grid.experiment, reading).values())
        for reading in grid.readings.to_dict("records")
    ]
    counts = [(len(ground), ground.count(GUESS)) for ground in grounds]
    return pd.DataFrame(counts, columns=["departures", "guesses"])


def _words(options: Any) -> str:
    return "; ".join(options) or "ours"

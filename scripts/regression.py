"""Recompute experiments with no stored trials, and fail where a mean has left the reference."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fairens
from fairens.errors import DataUnavailableError

REFERENCE = Path(__file__).parents[1] / "results" / "reference"
TOLERANCE = 0.002


def departures(ours: pd.DataFrame, reference: pd.DataFrame) -> list[str]:
    """Each mean that is too far from the reference, or is on one side only."""
    means = [table.set_index("method").filter(regex="_mean$") for table in (ours, reference)]
    now, then = (each.stack() for each in means[0].align(means[1]))
    moved = ~np.isclose(now, then, rtol=0, atol=TOLERANCE, equal_nan=True)
    return [f"{' '.join(cell)}: {now[cell]:.4f}, was {then[cell]:.4f}" for cell in now.index[moved]]


def main(experiments: list[str]) -> int:
    failed = False
    for name in experiments:
        try:
            results = fairens.run(name)
        except DataUnavailableError as error:
            print(f"{name}: left out, because {error}")
            continue
        reference = pd.read_csv(REFERENCE / name / "summary.csv")
        faults = [*results.failures, *departures(results.summary, reference)]
        verdict = "FAILED" if faults else f"every mean is within {TOLERANCE}"
        print(f"{name}: {verdict}", *faults, sep="\n  ", flush=True)
        failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Data and helpers that several test files use."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROOT = Path(__file__).parents[1]
FAIRENS = [sys.executable, "-m", "fairens"]
LOANS = "loans.csv --label decision --positive approved --group sex"
TABLES = ("trials.csv", "summary.csv", "summary.md")


def biased(rows=3000, seed=0, share=0.6, shift=1.0):
    """Group 1, `share` of the rows, has the higher rate. The last column hints at the group."""
    random = np.random.default_rng(seed)
    group = (random.random(rows) < share).astype(int)
    X = random.normal(size=(rows, 3)) + np.outer(group, [shift, 0, 2])
    y = (X[:, 0] + X[:, 1] + random.normal(0, 0.7, rows) > 0.8).astype(int)
    return X, y, group


def gridded(seed, rows=60, groups=2):
    """Few distinct values, so that ties and duplicates are the rule."""
    random = np.random.default_rng(seed)
    group = random.permutation(np.arange(rows) % groups)
    X = random.integers(0, 4, (rows, 2)) + np.outer(group, [1.0, 0])
    y = (X[:, 0] + random.normal(0, 1.2, rows) > 2).astype(int)
    return X, y, group


def loans(rows=600, seed=0):
    X, y, group = biased(rows, seed)
    return pd.DataFrame(
        {
            "income": (40_000 + 8_000 * X[:, 0]).round(-1),
            "savings": X[:, 1].round(2),
            "trade": np.array(["care", "office", "building"])[np.digitize(X[:, 2], [0.3, 1.7])],
            "sex": np.where(group, "male", "female"),
            "decision": np.where(y, "approved", "denied"),
        }
    )


def gap(predictions, group):
    return predictions[group == 1].mean() - predictions[group == 0].mean()


def command(*words, cwd, **environment):
    """Run fairens as its own process."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(
        [*FAIRENS, *map(str, words)], cwd=cwd, env=variables, capture_output=True, encoding="utf-8"
    )


def tables_in(folder):
    return {name: (folder / name).read_bytes() for name in TABLES}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def install_methods(folder, source, **methods):
    """Lay out an installed plugin in `folder`, for PYTHONPATH."""
    info = folder / "trial_plugin-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: trial-plugin\nVersion: 1.0\n")
    lines = [f"{name} = {target}" for name, target in methods.items()]
    (info / "entry_points.txt").write_text("\n".join(["[fairens.methods]", *lines]))
    (folder / "trial_plugin.py").write_text(source)
    return folder


# A method that notes each fit in $GATE/started, and from the third on waits for $GATE/open.
GATED = """
import os, pathlib, time, uuid
from sklearn.linear_model import LogisticRegression

class Gated(LogisticRegression):
    def fit(self, X, y):
        gate = pathlib.Path(os.environ["GATE"])
        (gate / "started").mkdir(exist_ok=True)
        (gate / "started" / f"{os.getpid()}-{uuid.uuid4().hex}").touch()
        late = len(list((gate / "started").iterdir())) > 2
        deadline = time.time() + 120
        while late and not (gate / "open").exists() and time.time() < deadline:
            time.sleep(0.02)
        return super().fit(X, y)
"""


FORMS = {
    "smooth": lambda X: X,
    "banded": lambda X: np.column_stack([X[:, 0].round().clip(-2, 2), X[:, 1:3] > 0]),
    "banded, with noise": lambda X: np.column_stack([FORMS["banded"](X), X[:, 3]]),
    "tick-boxes": lambda X: np.column_stack([X[:, :3] > -0.5, X > 0.5]) * 1.0,
}


def applicants(rows, seed, form="smooth", groups=2, kept=False):
    random = np.random.default_rng(seed)
    group = random.integers(0, groups, rows)
    X = random.normal(size=(rows, 4)) + np.outer(group / (groups - 1) - 0.5, [0.8, 0, 2, 0])
    y = random.random(rows) < expit(1.5 * X[:, 0] - X[:, 1])
    return np.column_stack([FORMS[form](X), *[group] * kept]), y, group


def rates(decisions, group):
    return np.bincount(group, decisions) / np.bincount(group)


def covers(model, X, group):
    """Whether the interval holds the true gap of the two groups that it is about."""
    pair, true = model.judgements_[0].widest, rates(model.predict(X), group)
    low, high = model.gap_interval_
    return low <= true[int(pair.other)] - true[int(pair.group)] <= high

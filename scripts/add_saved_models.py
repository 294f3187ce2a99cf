"""Save one small model of each kind in the current format, for every later release to load.

Fixtures that exist are never replaced: they stand for files that users have.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import fairens
from fairens.datasets.user_table import TableSource
from fairens.fairness.goal import Goal
from fairens.workflows.fit import fit
from fairens.workflows.model_file import FORMAT

FOLDER = Path(__file__).parents[1] / "tests" / "saved_models" / f"format_{FORMAT}"
SMALL_TREES = {"method": "gradient_boosting", "params": {"max_iter": 3}}
# Each model's method, parameters, groups, and whether the groups are features.
MODELS = {
    "adaboost": ("adaboost", {"n_estimators": 2}, ("sex",), False),
    "bagging": ("bagging", {"n_estimators": 2}, ("sex",), False),
    "case_based": ("knn", {"interventions": ["label_flipping", "case_weighting"]}, ("sex",), False),
    "constant": ("constant", {}, ("sex",), False),
    "fairret": ("fairret", {}, ("sex",), False),
    "gradient_boosting": ("gradient_boosting", {"max_iter": 3}, ("sex",), False),
    "logistic": ("logistic", {}, ("sex",), False),
    "parity": ("parity", {"estimator": SMALL_TREES}, ("sex", "race"), False),
    "parity_knn": ("parity_knn", {"n_neighbors": 10}, ("sex",), False),
    "parity_thresholds": ("parity", {"estimator": "logistic"}, ("sex",), True),
    "prejudice_remover": ("prejudice_remover", {}, ("sex",), False),
    "situation_boost": ("situation_boost", {"n_estimators": 8}, ("sex",), False),
}

if FOLDER.exists():
    sys.exit(f"{FOLDER} exists; a new set goes with a new format")
FOLDER.mkdir(parents=True)
columns = ["age", "education-num", "relationship", "hours-per-week", "race", "sex", "income"]
census = fairens.load_dataset("census").to_frame()[columns]
rows, predictions = census[600:640], {}
with TemporaryDirectory() as scratch:
    census[:600].to_csv(table := Path(scratch) / "census.csv", index=False)
    for name, (method, params, group, kept) in MODELS.items():
        source = TableSource(table, "income", ">50K", group, keep_group=kept)
        fit(source, method, params, Goal(), FOLDER / f"{name}.fairens")
        predictions[name] = fairens.load(FOLDER / f"{name}.fairens").decide(rows)
rows.to_csv(FOLDER / "rows.csv", index=False)
pd.concat(predictions, names=["model"]).droplevel(1).to_csv(FOLDER / "predictions.csv")

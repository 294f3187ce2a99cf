"""Save one small model of each kind in the current format, for every later release to load.

Fixtures that exist are never replaced: they stand for files that users have. A new kind of
predictor needs a new line in MODELS or ESTIMATORS.
"""

import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import fairens
from fairens.serving.format_3 import FORMAT

FOLDER = Path(__file__).parents[1] / "tests" / "saved_models" / f"format_{FORMAT}"
FIT = "fit loans.csv --label decision --positive approved --bands age=30,50"
KNN = "--group sex --method parity_knn --param n_neighbors=7"
MODELS = {
    "adaboost": "--group sex --method adaboost --param n_estimators=3",
    "bagging": "--group sex --method bagging --param n_estimators=2",
    "boosted_trees": "--group sex --method boosted_trees",
    "constant": "--group sex --method constant",
    "fairret": "--group sex --method fairret --param n_steps=2",
    "gradient_boosting": "--group sex --method gradient_boosting --param max_iter=3",
    "label_flipping": "--group sex --method label_flipping --param budget=0.1",
    "logistic": "--group sex --method logistic",
    "parity": "--group sex",
    "parity_kept": "--group sex --keep-group --param estimator=logistic --selection-rate 0.3",
    "parity_knn": KNN,
    "parity_knn_odds": f"{KNN} --criterion equalized_odds --max-gap 0",
    "parity_knn_plain": f"{KNN} --max-gap 1",
    "parity_odds": "--group sex --criterion equalized_odds --max-gap 0 --drop rating",
    "parity_plain": "--group sex --param estimator=logistic --max-gap 1 --selection-rate 0.3",
    "parity_rare": "--group sex --group region --min-group 1 --param estimator=logistic",
    "parity_ratio": "--group sex --group region --separately --min-ratio 0.8",
    "parity_score": "--group sex --keep-group --score rating --cutoff 650",
    "prejudice_remover": "--group sex --method prejudice_remover",
    "situation_boost": "--group sex --method situation_boost --param n_estimators=4",
}
ESTIMATORS = {
    "forest_pipeline": make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), ["income", "rating"]),
            (OneHotEncoder(handle_unknown="ignore"), ["trade"]),
        ),
        RandomForestClassifier(3, max_depth=4, random_state=0),
    ),
    "lightgbm": LGBMClassifier(n_estimators=4, min_data_per_group=5, verbose=-1),
    "xgboost": XGBClassifier(n_estimators=4, max_depth=3),
}


def loans(rows: int) -> pd.DataFrame:
    """Made-up applicants, with every sort of column that a model file describes."""
    random = np.random.default_rng(0)
    sex, region = random.integers(2, size=rows), random.integers(3, size=rows)
    means, debt, noise = random.normal(size=(3, rows))
    means += sex + region / 2
    trade = np.digitize(random.normal(2 * sex), [0.3, 1.7])
    opened = np.datetime64("2020-01-01") + random.integers(900, size=rows)
    table = pd.DataFrame(
        {
            "income": (40_000 + 8_000 * means).round(-2),
            "debt": [f"{30 + 8 * each:.0f}%" for each in debt],
            "age": random.integers(19, 70, rows),
            "trade": np.array(["care", "office", "building"])[trade],
            "branch": [f"office {each}" for each in random.integers(20, size=rows) + 20 * region],
            "opened": pd.DatetimeIndex(opened).strftime("%d/%m/%Y"),
            "rating": (600 + 50 * (means - debt)).round(),
            "sex": np.where(sex, "male", "female"),
            "region": np.array(["north", "south", "west"])[region],
            "decision": np.where(means - debt + 0.7 * noise > 1, "approved", "denied"),
        }
    )
    table.loc[::9, "debt"] = table.loc[::13, "trade"] = None
    table.loc[0, "region"] = "east"  # so that one fold's model of the group never meets it
    return table


def fit(options: str, path: Path, folder: str) -> None:
    words = [*FIT.split(), *options.split(), "--out", str(path)]
    # A model that misses its bound is saved too, so the exit status is no matter.
    subprocess.run([sys.executable, "-m", "fairens", *words], cwd=folder, check=False)


def save(estimator, path: Path, table: pd.DataFrame) -> None:
    X = table[["income", "rating"]].join(table[["trade", "branch"]].astype("category"))
    estimator.fit(X, table["decision"] == "approved")
    fairens.save(estimator, path, X, outcomes=("denied", "approved"))


def main() -> None:
    table, recorded = loans(412), FOLDER / "predictions.csv"
    rows = table[400:].copy()
    rows.loc[401, ["trade", "branch"]] = "unseen"
    FOLDER.mkdir(exist_ok=True)
    rows.to_csv(FOLDER / "rows.csv", index=False)
    predictions = [pd.read_csv(recorded)] if recorded.exists() else []
    with TemporaryDirectory() as scratch:
        table[:400].to_csv(Path(scratch, "loans.csv"), index=False)
        for name in MODELS | ESTIMATORS:
            if not (path := FOLDER / f"{name}.fairens").exists():
                if name in MODELS:
                    fit(MODELS[name], path, scratch)
                else:
                    save(ESTIMATORS[name], path, table[:400])
                with warnings.catch_warnings(action="ignore", category=fairens.InputWarning):
                    decided = fairens.load(path).decide(rows, explain=True)
                predictions.append(decided.assign(model=name))
                pd.concat(predictions).to_csv(recorded, index=False)


if __name__ == "__main__":
    main()

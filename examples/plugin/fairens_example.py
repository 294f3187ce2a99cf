"""A fairens plugin, as a package: one dataset, one method and one metric."""

import numpy as np
import pandas as pd
from sklearn.svm import LinearSVC

from fairens import Dataset


def hiring(rows: int = 2000) -> Dataset:
    """Synthetic hiring decisions, in which referrals favour one region."""
    random = np.random.default_rng(0)
    region = pd.Series(random.choice(["north", "south"], rows), name="region")
    features = pd.DataFrame(
        {
            "test_score": random.normal(size=rows),
            "referred": random.random(rows) < np.where(region == "north", 0.7, 0.2),
        }
    )
    merit = features["test_score"] + 1.5 * features["referred"] + random.normal(0, 0.5, rows)
    return Dataset(features, (merit > 1).rename("hired"), region, outcomes=("no", "yes"))


def svm(C: float = 1.0) -> LinearSVC:
    """A linear support vector machine."""
    return LinearSVC(C=C)


def missed(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """The share of all applicants who were suitable and turned down."""
    return np.mean(y_true > y_pred)

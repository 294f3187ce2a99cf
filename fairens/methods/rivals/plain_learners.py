"""More plain learners, at their libraries' defaults. Each can be another method's `estimator`."""

from collections.abc import Sequence
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
lazy from lightgbm import LGBMClassifier
lazy from xgboost import XGBClassifier

from fairens.methods.traits import declares
from fairens.parameters import Count, Positive, Strength


@declares(feature_encoding="ordinal")
def random_forest(
    n_estimators: Count = 100,
    max_depth: Count | None = None,
    min_samples_leaf: Count = 1,
    random_state: int | None = 0,
) -> Any:
    """A random forest."""
    return RandomForestClassifier(
        n_estimators,
        max_depth=max_depth,
        min_samples_leaf=min_samples_leaf,
        random_state=random_state,
    )


def mlp(
    hidden_layer_sizes: Sequence[Count] = (100,),
    alpha: Strength = 0.0001,
    max_iter: Count = 200,
    early_stopping: bool = False,
    random_state: int | None = 0,
) -> Any:
    """A multi-layer perceptron."""
    return MLPClassifier(
        tuple(hidden_layer_sizes),
        alpha=alpha,
        max_iter=max_iter,
        early_stopping=early_stopping,
        random_state=random_state,
    )


@declares(feature_encoding="ordinal", requires=("xgboost",))
def xgboost(
    n_estimators: Count = 100,
    learning_rate: Positive = 0.3,
    max_depth: Count = 6,
    random_state: int | None = 0,
) -> Any:
    """XGBoost's boosted trees."""
    return XGBClassifier(
        n_estimators=n_estimators,
        learning_rate=learning_rate,
        max_depth=max_depth,
        random_state=random_state,
        n_jobs=1,
    )


@declares(feature_encoding="ordinal", requires=("lightgbm",))
def lightgbm(
    n_estimators: Count = 100,
    learning_rate: Positive = 0.1,
    num_leaves: Count = 31,
    random_state: int | None = 0,
) -> Any:
    """LightGBM's boosted trees."""
    return LGBMClassifier(
        n_estimators=n_estimators,
        learning_rate=learning_rate,
        num_leaves=num_leaves,
        random_state=random_state,
        n_jobs=1,
        force_col_wise=True,  # otherwise it chooses by a timing, which can change the last bits
        verbose=-1,
    )

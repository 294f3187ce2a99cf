"""What a model file may hold.

Files name these classes by module, so a class that moves must stay importable from its old home.
"""

from typing import Any

import numpy as np

from fairens.methods.neighbor_base import NeighborClassifier

ESTIMATORS = (
    "fairens.methods.case_based.CaseBasedClassifier",
    "fairens.methods.fairret.FairRetClassifier",
    "fairens.methods.parity.ParityClassifier",
    "fairens.methods.parity_neighbors.ParityNeighborsClassifier",
    "fairens.methods.prejudice_remover.PrejudiceRemoverClassifier",
    "fairens.methods.situation_boost.SituationBoostClassifier",
    "sklearn.dummy.DummyClassifier",
    "sklearn.ensemble._bagging.BaggingClassifier",
    "sklearn.ensemble._hist_gradient_boosting.gradient_boosting.HistGradientBoostingClassifier",
    "sklearn.ensemble._weight_boosting.AdaBoostClassifier",
    "sklearn.linear_model._logistic.LogisticRegression",
)
TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
PARTS = (
    "fairens.methods.cross_fitting.CrossFitted",
    "fairens.methods.cross_fitting.GroupLookup",
    "fairens.neighbors.search.NeighborSearch",
    "numpy.dtype",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss._loss.CyHalfMultinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.link.MultinomialLogit",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn._loss.loss.HalfMultinomialLoss",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    TREE,
)


def type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"


def check_structure(part: Any, width: int) -> None:
    """Compiled code follows stored indexes unchecked, so they are checked before it runs."""
    name = type_name(part)
    if isinstance(part, list | tuple | dict):
        for each in part.values() if isinstance(part, dict) else part:
            check_structure(each, width)
    elif name in (*ESTIMATORS, *PARTS):
        if not _is_sound(part, width):
            raise ValueError(f"a {type(part).__name__} is inconsistent")
        check_structure(getattr(part, "__dict__", {}), width)
    elif hasattr(part, "predict"):
        raise ValueError(f"a model file may not hold a {type(part).__name__}")


def _is_sound(part: Any, width: int) -> bool:
    if isinstance(part, NeighborClassifier) and hasattr(part, "search_"):
        return len(part.labels_) == len(part.weights_) == len(part.search_.cases)
    if type_name(part) != TREE:
        return getattr(part, "n_features_in_", width) == width or "Dummy" in type_name(part)
    places = np.flatnonzero(part.nodes["is_leaf"] == 0)
    forks = part.nodes[places]
    children = np.array([forks["left"], forks["right"]])
    return bool(
        len(part.nodes)
        and ((places < children) & (children < len(part.nodes))).all()
        and ((forks["feature_idx"] >= 0) & (forks["feature_idx"] < width)).all()
        and not forks["is_categorical"].any()
    )

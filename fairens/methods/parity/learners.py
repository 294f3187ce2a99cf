"""Training the user's own learner for the label, and choosing one for the group."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OrdinalEncoder
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import has_fit_parameter

from fairens.errors import listing
from fairens.fairness.groups import Floats, Groups, Indices
from fairens.methods.base import warn
from fairens.methods.baselines import seeded
from fairens.methods.parity.cross_fitting import CrossFitted, Trainer
from fairens.methods.parity.score import AT_CUTOFF
from fairens.parameters import parameters_of
from fairens.spelling import option

THRESHOLDED = FixedThresholdClassifier, TunedThresholdClassifierCV
# Parameters that say something of the label, in scikit-learn, XGBoost, LightGBM and CatBoost.
ABOUT_THE_LABEL = frozenset(
    [
        "auto_class_weights",
        "base_score",
        "class_prior",
        "class_weight",
        "class_weights",
        "is_unbalance",
        "monotone_constraints",
        "monotonic_cst",
        "num_class",
        "objective",
        "priors",
        "scale_pos_weight",
    ]
)


def trainer(
    learner: Any, X: Any, y: np.ndarray, weights: Floats | None, seed: int | None
) -> Trainer:
    """Fits a copy of the learner to some of the rows."""
    if weights is not None and not weight_argument(learner):
        name = type(learner[-1] if isinstance(learner, Pipeline) else learner).__name__
        warn(f"{name} takes no sample_weight, so only the correction is weighted")
        weights = None

    def train(rows: Indices, held_out: Indices) -> Any:
        own = None if weights is None else weights[rows]
        return fitted(learner, _safe_indexing(X, rows), y[rows], own, seed)

    return train


def fitted(learner: Any, X: Any, y: np.ndarray, weights: Floats | None, seed: int | None) -> Any:
    extras = {} if weights is None else {str(weight_argument(learner)): weights}
    with config_context(enable_metadata_routing=False):
        return seeded(learner, seed).fit(X, y, **extras)


def for_groups(learner: Any, several: bool) -> Any:
    """The label's learner without its settings for the label, or None if it cannot serve.

    Resampling is such a setting: it would bend the groups' probabilities, and fail on a small one.
    """
    if isinstance(learner, THRESHOLDED):
        learner = learner.estimator
    if several and not getattr(get_tags(learner).classifier_tags, "multi_class", True):
        return None
    learner = clone(learner)
    if isinstance(learner, Pipeline):
        learner.steps = [step for step in learner.steps if not hasattr(step[1], "fit_resample")]
    params, resets = learner.get_params(), {}
    if any(hasattr(x, "fit_resample") or "sampling_strategy" in path for path, x in params.items()):
        return None
    for path in params:
        owner, _, name = path.rpartition("__")
        if name in ABOUT_THE_LABEL:
            defaults = parameters_of(type(params[owner] if owner else learner))
            resets[path] = defaults[name].default if name in defaults else None
    return learner.set_params(**resets)


def threshold_of(model: Any, classes: np.ndarray) -> float:
    """The probability of `classes[1]` above which a model says yes, where a wrapper states it."""
    while isinstance(model, FrozenEstimator | Pipeline):
        model = model.estimator if isinstance(model, FrozenEstimator) else model[-1]
    if isinstance(model, TunedThresholdClassifierCV):
        threshold, own = model.best_threshold_, model._get_curve_scorer()._get_pos_label()
    elif isinstance(model, FixedThresholdClassifier) and model.threshold != "auto":
        threshold, own = model.threshold, model.pos_label
    else:
        return 0.5
    if model.response_method == "decision_function":
        raise ValueError(f"the model's threshold is no probability; state {option('cutoff')}")
    # The threshold itself gets the wrapper's own positive label, by default the greater.
    same = classes[1] == (max(classes) if own is None else own)
    return float(threshold - AT_CUTOFF if same else 1 - threshold + AT_CUTOFF)


def numbers_for_groups(model: Any, X: Any) -> tuple[Any, Any]:
    """For an existing model: what turns its input into numbers, and a learner for those."""
    inner = model
    while isinstance(inner, (FrozenEstimator, *THRESHOLDED)):
        inner = getattr(inner, "__dict__", {}).get("estimator_", inner.estimator)
    encoder = None
    if isinstance(inner, Pipeline) and len(inner) > 1:
        encoder = inner[:-1]
    elif isinstance(X, pd.DataFrame) and X.select_dtypes("number").shape != X.shape:
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
        text = make_column_selector(dtype_exclude="number")
        encoder = make_column_transformer((codes, text), remainder="passthrough").fit(X)
    sample = _safe_indexing(X, [0])
    if issparse(sample if encoder is None else encoder.transform(sample)):
        zeros = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True)
        return encoder, make_pipeline(MaxAbsScaler(), zeros, LogisticRegression(max_iter=1000))
    return encoder, None


def frozen_for(model: FrozenEstimator, groups: Groups) -> CrossFitted:
    """A group model that exists already. Its classes are the groups' own values."""
    names = list(map(str, model.classes_))
    if missing := [name for name in groups.names if name not in names]:
        raise ValueError(f"the frozen group_estimator knows nothing of {listing(missing)}")
    return CrossFitted([model], model.classes_[[names.index(name) for name in groups.names]])


def weight_argument(learner: Any) -> str | None:
    """The argument of `fit` that takes weights, which in a pipeline is the last step's."""
    if isinstance(learner, Pipeline):
        name, last = learner.steps[-1]
        return (inner := weight_argument(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(learner, "sample_weight") else None

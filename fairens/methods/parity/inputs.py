"""What a correction must know of its inputs: inferred groups, and a lone score."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from fairens.errors import listing
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Groups
from fairens.fairness.inferred import SLACK, InferredGroups, infer_groups, revealing
from fairens.methods.parity.rule import Scores
from fairens.spelling import option

MIN_RANK_CORRELATION = 0.8  # short of 1, since a learner's probabilities wobble and tie


def inferred_groups(probabilities: Any) -> Groups:
    table = pd.DataFrame(probabilities)
    values = table.to_numpy(float, na_value=np.nan)
    if (values < 0).any() or (values > 1).any() or (values.sum(axis=1) > 1 + SLACK).any():
        raise ValueError("group_probability must lie from 0 to 1, and add up to at most 1")
    return infer_groups(values, list(map(str, table.columns)))


def check_inferred(groups: Groups, X: Any, goal: Goal) -> None:
    """Refuse what would let a correction of inferred groups claim more than it does."""
    if not isinstance(groups, InferredGroups):
        return
    if goal.confidence is not None:
        raise ValueError(f"inferred groups confirm no bound; leave out {option('confidence')}")
    if not issparse(X) and (sources := revealing(pd.DataFrame(X), groups)):
        raise ValueError(
            f"leave out of the features what may have gone into group_probability: "
            f"{listing(sources)}. A correction would use it to close the estimated gap, and leave "
            "the true one"
        )


def is_one_score(X: Any, scores: Scores) -> bool:
    """Whether the features are a single number, with which the probability rises or falls."""
    if X.shape[1:] != (1,) or issparse(X) or len(scores.probabilities) > 2:
        return False
    pairs = pd.DataFrame({"x": np.asarray(X)[:, 0], "eta": scores.probabilities[1]})
    correlation = pairs.corr("spearman", numeric_only=True).get("x", {}).get("eta", 0)
    return abs(correlation) > MIN_RANK_CORRELATION

"""Monotone constraints, as each library of trees takes them."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

# LightGBM lists this parameter only once it is set.
_BY_LIBRARY = {"lightgbm": "monotone_constraints", "xgboost": "monotone_constraints"}


def can_obey(estimator: Any) -> bool:
    """Whether its decisions are one learner's alone, and that learner takes such constraints."""
    return _parameter(_deciding(estimator)) is not None


def constrain(estimator: Any, signs: Sequence[int]) -> None:
    """`signs` has 1, -1 or 0 for each feature."""
    learner = _deciding(estimator)
    stated = {str(_parameter(learner)): tuple(signs)}
    if learner is estimator:
        estimator.set_params(**stated)
    else:
        estimator.set_params(estimator=clone(learner).set_params(**stated))


def narrowed(learner: Any, columns: Sequence[Any], kept: Sequence[Any]) -> Any:
    """A copy whose constraints, given for `columns`, fit the `kept` ones."""
    name = _parameter(learner)
    if not name or (signs := learner.get_params().get(name)) is None:
        return clone(learner)
    if isinstance(signs, dict):
        return clone(learner).set_params(**{name: {x: signs[x] for x in signs if x in kept}})
    if isinstance(signs, str):
        signs = [int(sign) for sign in signs.strip("()[], ").split(",")]
    own = tuple(sign for sign, column in zip(signs, columns, strict=False) if column in kept)
    return clone(learner).set_params(**{name: own})


def _deciding(estimator: Any) -> Any:
    return getattr(estimator, "plain_learner", estimator)


def _parameter(learner: Any) -> str | None:
    if hasattr(learner, "monotonic_cst"):
        return "monotonic_cst"
    return _BY_LIBRARY.get(type(learner).__module__.partition(".")[0])

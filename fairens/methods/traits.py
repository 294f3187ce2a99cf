"""What a method declares about itself, so that the runner need know none by name or class.

A class declares a trait as an attribute or a property. A function that returns another library's
estimator uses `declares`.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Literal

BASELINE = "constant"  # the method that every table has as its first row


@dataclass(frozen=True)
class Traits:
    """Every trait, with what holds for a method that does not declare it."""

    # "ordinal" reads category codes whatever the config says; "learner" reads as its base does.
    # "frame" reads the dataset's own columns, as a DataFrame.
    feature_encoding: Literal["config", "ordinal", "learner", "frame"] = "config"
    # The plain method that this one corrects, unless its `estimator` parameter names another.
    base_learner: str | None = None
    # Which of several rules ran, in a few words for its row in a table.
    variant: str = ""
    # A row to measure the others by, not a method that one could choose.
    yardstick: bool = False
    # Its predictions are the true labels.
    oracle: bool = False
    # It takes a `Groups` as `sensitive_features`, and never writes to its input.
    native: bool = False
    # A parameter whose whole grid comes from one fit at its largest value, through `at(value)`.
    shared_parameter: str | None = None
    # How many neighbours it would ask of the split's shared search.
    shared_neighbors: int = 0
    # Optional libraries that it imports. Their versions are part of a trial's key.
    requires: tuple[str, ...] = ()

    @classmethod
    def of(cls, estimator: Any, factory: Callable[..., Any]) -> Traits:
        """What the estimator declares, or else the function that made it."""
        sources = (estimator,) if isinstance(factory, type) else (factory, estimator)
        names = [field.name for field in fields(cls)]
        return cls(**{n: getattr(s, n) for s in sources for n in names if hasattr(s, n)})


def declares[Factory: Callable[..., Any]](**traits: Any) -> Callable[[Factory], Factory]:
    """Give a function that makes an estimator some of the `Traits`."""
    Traits(**traits)  # refuses an unknown name

    def decorate(factory: Factory) -> Factory:
        vars(factory).update(traits)
        return factory

    return decorate


def bound_met(estimator: Any) -> bool | None:
    """What a fitted estimator says of its bounds; None if it takes none."""
    met = getattr(estimator, "bound_met_", None)
    return None if met is None else bool(met)

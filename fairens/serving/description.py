"""What a model file says of itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
lazy from importlib.metadata import version

import fairens

# [label, prediction], each no and then yes
Counts = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Description:
    """How a model was made. What a file does not record is None or empty.

    Parameters
    ----------
    method : str
        The method's name.
    parameters : mapping
        The parameters that were stated for it.
    label : str
        The column that it predicts.
    groups : sequence of str
        The columns whose groups were compared.
    bounds : sequence of str
        Each bound that it was fitted to hold, in words.
    bound_met : bool
        The estimator's `bound_met_`. A gap can be over a bound that is met, by chance.
    hold_out : mapping
        For each attribute and each of its groups, the hold-out rows by label and prediction.
    training_file : str
        The name of the training table.
    training_sha256 : str
        The checksum of that file.
    training_rows : int
        How many of its rows were used.
    versions : mapping
        The libraries that fitted it.

    Examples
    --------
    >>> Description("logistic").bounds
    ()
    """

    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    label: str | None = None
    groups: Sequence[str] = ()
    bounds: Sequence[str] = ()
    bound_met: bool | None = None
    hold_out: Mapping[str, Mapping[str, Counts]] = field(default_factory=dict)
    training_file: str | None = None
    training_sha256: str | None = None
    training_rows: int | None = None
    versions: Mapping[str, str] = field(default_factory=dict)


def library_versions() -> dict[str, str]:
    """The `versions` of a model that is fitted now."""
    return {"fairens": fairens.__version__, "scikit-learn": version("scikit-learn")}

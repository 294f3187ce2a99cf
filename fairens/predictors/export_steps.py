"""From scikit-learn's scalers, imputers and encoders to plain steps."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
lazy import pandas as pd

from fairens.predictors.transformed import Branches, Recode, Scale, Step, Swap


@dataclass(frozen=True, eq=False)
class TypedRecode(Recode):
    """One that also knows how its learner must be given the column."""

    dtype: Any = None  # object, or a pandas category
    blank: Any = np.nan  # or None


def no_form(what: str) -> ValueError:
    return ValueError(f"a model file has no form for {what}")


def step_converter(transformer: Any) -> Callable[[Any], list[Step]] | None:
    kind = type(transformer)
    return _TRANSFORMERS.get(kind.__name__) if kind.__module__.startswith("sklearn.") else None


def to_steps(transformer: Any) -> list[Step]:
    """A fitted transformer as plain data."""
    if transformer is None or transformer == "passthrough":
        return []
    if (convert := step_converter(transformer)) is None:
        raise no_form(f"a {type(transformer).__name__}")
    return convert(transformer)


def gives_sparse(transformer: Any) -> bool:
    if type(transformer).__name__ == "Pipeline":
        return any(gives_sparse(step) for _, step in transformer.steps)
    return any(getattr(transformer, name, False) for name in ("sparse_output", "sparse_output_"))


def is_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_)


def numbers_or_text(values: Iterable[Any]) -> np.ndarray:
    values = list(values)
    return np.fromiter(values, float if all(map(is_number, values)) else object)


def numbered(categories: Sequence[Any], *, as_pandas: bool = False) -> Recode:
    """Each category's place in the list, and NaN for any other value."""
    codes = [*range(len(_without_nan(categories))), np.nan, np.nan]
    recode = _recode(categories, codes)
    return replace(recode, dtype=pd.CategoricalDtype(categories)) if as_pandas else recode


def recoded(recodes: Mapping[int, Recode], width: int) -> list[Step]:
    """Steps that recode some features, and leave the others in their places."""
    runs = groupby(range(width), recodes.get)
    branches = [(list(run), [recode] if recode else []) for recode, run in runs]
    return [Branches.of(branches)] if recodes else []


def _recode(categories: Any, codes: list[Any], indicators: int | None = None) -> TypedRecode:
    """`codes` are as in `Recode`. To scikit-learn None is a category, and to a file a blank."""
    keys = _without_nan(categories)
    blank: Any = np.nan
    if None in keys:
        if len(keys) < len(categories):
            raise no_form("both None and NaN as categories; write every blank as NaN")
        codes[-1], blank = codes[keys.index(None)], None
        del codes[keys.index(None)], keys[keys.index(None)]
    dtype = object if np.asarray(categories).dtype == object else None
    return TypedRecode(numbers_or_text(keys), np.array(codes, float), indicators, dtype, blank)


def _without_nan(categories: Sequence[Any]) -> list[Any]:
    return [category for category in categories if category is None or not pd.isna(category)]


def _scale(scaler: Any, **given: Any) -> list[Step]:
    if getattr(scaler, "clip", False):
        raise no_form(f"a {type(scaler).__name__} with clip")
    numbers = {"centre": 0, "spread": 1, "factor": 1, "shift": 0}
    numbers |= {name: value for name, value in given.items() if value is not None}
    return [Scale(*(np.full(scaler.n_features_in_, own, float) for own in numbers.values()))]


def _standard(scaler: Any) -> list[Step]:
    return _scale(scaler, centre=scaler.mean_ if scaler.with_mean else None, spread=scaler.scale_)


def _imputer(imputer: Any) -> list[Step]:
    def swap(new: Sequence[Any]) -> Swap:
        old = np.nan if pd.isna(imputer.missing_values) else imputer.missing_values
        return Swap(numbers_or_text([old] * len(new)), numbers_or_text(new))

    kept = np.flatnonzero(~pd.isna(imputer.statistics_) | imputer.keep_empty_features)
    branches: list[Any] = [(kept, [swap(imputer.statistics_[kept])])] if len(kept) else []
    if imputer.indicator_ is not None:
        is_blank = [swap([np.nan]), Recode(np.empty(0), np.array([0.0, 1.0]))]
        branches += [([feature], is_blank) for feature in imputer.indicator_.features_]
    return [Branches.of(branches)]


def _pooled(encoder: Any, feature: int, categories: Sequence[Any]) -> tuple[np.ndarray, Any]:
    """Each category's code, and the one that the infrequent ones share, which comes last."""
    pools = getattr(encoder, "infrequent_categories_", None)
    if pools is None or pools[feature] is None:
        return np.arange(len(categories)), None
    rare = pd.Index(categories, dtype=object).isin(pools[feature])
    return np.where(rare, (~rare).sum(), (~rare).cumsum() - 1), (~rare).sum()


def _ordinal(encoder: Any) -> list[Step]:
    other = np.nan if encoder.handle_unknown == "error" else encoder.unknown_value
    recodes = {}
    for feature, categories in enumerate(encoder.categories_):
        keys = _without_nan(categories)
        blank = encoder.encoded_missing_value if len(keys) < len(categories) else other
        recodes[feature] = _recode(categories, [*_pooled(encoder, feature, keys)[0], other, blank])
    return recoded(recodes, len(recodes))


def _one_hot(encoder: Any) -> list[Step]:
    recodes = {}
    for feature, categories in enumerate(encoder.categories_):
        keys, (own, rare) = _without_nan(categories), _pooled(encoder, feature, categories)
        other = -1 if rare is None or encoder.handle_unknown == "ignore" else rare
        blank = own[-1] if len(keys) < len(categories) else other  # NaN is the last category
        codes, count = np.array([*own[: len(keys)], other, blank], float), int(own.max()) + 1
        if encoder.drop_idx_ is not None and encoder.drop_idx_[feature] is not None:
            dropped = own[encoder.drop_idx_[feature]]
            codes, count = np.where(codes == dropped, -1, codes - (codes > dropped)), count - 1
        recodes[feature] = _recode(categories, codes.tolist(), count)
    return recoded(recodes, len(recodes))


def _columns(transformer: Any) -> list[Step]:
    if transformer.transformer_weights:
        raise no_form("transformer_weights")
    features = transformer._transformer_to_input_indices
    branches = [
        (features[name], to_steps(own))
        for name, own, _ in transformer.transformers_
        if own != "drop" and len(features[name])
    ]
    return [Branches.of(branches)]


def _function(transformer: Any) -> list[Step]:
    if transformer.func is not None:
        raise no_form("a FunctionTransformer")
    return []  # which is how a fitted ColumnTransformer holds "passthrough"


_TRANSFORMERS: dict[str, Callable[[Any], list[Step]]] = {
    "ColumnTransformer": _columns,
    "FrozenEstimator": lambda frozen: to_steps(frozen.estimator),
    "FunctionTransformer": _function,
    "MaxAbsScaler": lambda scaler: _scale(scaler, spread=scaler.scale_),
    "MinMaxScaler": lambda scaler: _scale(scaler, factor=scaler.scale_, shift=scaler.min_),
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": _ordinal,
    "Pipeline": lambda pipeline: [*to_steps(step) for _, step in pipeline.steps],
    "RobustScaler": lambda scaler: _scale(scaler, centre=scaler.center_, spread=scaler.scale_),
    "SimpleImputer": _imputer,
    "StandardScaler": _standard,
}

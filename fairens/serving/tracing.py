"""What a model that was fitted in Python reads from each column, traced through its parts.

Its learners may each have their own list of a column's categories, whereas a file has one.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fairens.fairness.groups import Floats
from fairens.predictors.base import Predictor
from fairens.predictors.corrected import Lookup
from fairens.predictors.ensembles import View
from fairens.predictors.export_steps import TypedRecode, is_number
from fairens.predictors.linear import Score
from fairens.predictors.transformed import (
    Branches,
    Recode,
    Scale,
    Step,
    Swap,
    Transformed,
    sources_of,
)
from fairens.predictors.trees import Trees
from fairens.predictors.walked import Forest

type Codes = Mapping[Any, int]  # a column's code for each text; empty for a column of numbers


@dataclass
class Usage:
    """What the model does with one column."""

    read: bool = False
    categories: dict[Any, None] = field(default_factory=dict)
    dtype: Any = None  # these two are as in `TypedRecode`
    blank: Any = np.nan
    landmarks: list[Floats] = field(default_factory=list)  # numbers at which the score may jump

    def expect(self, recode: TypedRecode) -> None:
        """Where learners differ, a pandas category serves them all."""
        if recode.dtype is not None and str(self.dtype) != "category":
            self.dtype = recode.dtype
        if recode.blank is None:
            self.blank = None

    @property
    def is_text(self) -> bool:
        return not all(map(is_number, self.categories))

    @property
    def codes(self) -> Codes:
        return {value: code for code, value in enumerate(self.categories)} if self.is_text else {}


class Origin(NamedTuple):
    """A feature's column, whose value is `slope` · feature + `shift`. NaN once it is recoded."""

    usage: Usage
    slope: float = 1.0
    shift: float = 0.0

    def mark(self, values: Iterable[float]) -> None:
        self.usage.read = True
        self.usage.landmarks.append(np.asarray(values, float) * self.slope + self.shift)

    def know(self, categories: Iterable[Any]) -> None:
        if (self.slope, self.shift) == (1, 0):
            self.usage.categories |= dict.fromkeys(categories)


def usages_of(predictor: Predictor, width: int) -> list[Usage]:
    usages = [Usage() for _ in range(width)]
    _trace(predictor, list(map(Origin, usages)))
    return usages


def _trace(predictor: Predictor, origins: Sequence[Origin]) -> None:
    match predictor:
        case Transformed(steps=steps, member=member):
            _trace(member, _through(steps, origins))
        case View(features=features, member=member):
            _trace(member, [origins[at] for at in features])
        case Trees(nodes=nodes) | Forest(nodes=nodes):
            for at, origin in enumerate(origins):
                origin.mark(np.unique(nodes.threshold[nodes.feature == at]))
            if nodes.listed is not None:
                features, categories = nodes.feature[nodes.listed[:, 0]], nodes.listed[:, 1]
                for at in np.unique(features):
                    origins[at].mark(np.unique(categories[features == at]))
        case Lookup(features=features, patterns=patterns):
            for at, values in zip(features, patterns.T, strict=True):
                origins[at].mark(values)
        case Score(feature=at, knots=knots):
            origins[at].mark(knots)
        case _ if predictor.children:
            for child in predictor.children:
                _trace(child, origins)
        case _:
            for origin in origins:
                origin.mark([-1, 0, 1])


def _through(steps: Sequence[Step], origins: Sequence[Origin]) -> Sequence[Origin]:
    for step in steps:
        match step:
            case Branches(features=features, steps=branches):
                pairs = zip(branches, features, strict=True)
                origins = [*_through(own, [origins[at] for at in some]) for own, some in pairs]
            case Scale():
                slopes = step.spread / step.factor
                lines = zip(origins, slopes, step.centre - slopes * step.shift, strict=True)
                origins = [
                    Origin(own.usage, own.slope * slope, own.slope * shift + own.shift)
                    for own, slope, shift in lines
                ]
            case Swap():
                for origin, *values in zip(origins, step.old, step.new, strict=True):
                    origin.know(value for value in values if not is_number(value))
                    origin.mark(list(filter(is_number, values)))
            case Recode():
                [origin] = origins
                origin.know(step.keys.tolist())
                if isinstance(step, TypedRecode) and origin.slope == 1:
                    origin.usage.expect(step)
                count = 1 if step.indicators is None else step.indicators
                origins = [Origin(origin.usage, np.nan)] * count
    return origins


def scales_before_trees(predictor: Predictor, scaled: bool = False) -> bool:
    if isinstance(predictor, Trees | Forest):
        return scaled
    scaled |= isinstance(predictor, Transformed) and _scales(predictor.steps)
    return any(scales_before_trees(child, scaled) for child in predictor.children)


def _scales(steps: Sequence[Step]) -> bool:
    branches = (*step.steps for step in steps if isinstance(step, Branches))
    return any(isinstance(step, Scale) for step in steps) or any(map(_scales, branches))


def settled(part: Any, codes: Sequence[Codes], rows: Floats | None) -> Any:
    """A predictor with the file's codes in place of text, and with the averages of any `rows`."""
    match part:
        case Transformed():
            steps, codes = _with_codes(part.steps, codes)
            rows = None if rows is None else replace(part, steps=steps).features(rows)
            average = None if rows is None else mean_row(rows)
            return Transformed(steps, settled(part.member, codes, rows), average)
        case View(features=features):
            rows = None if rows is None else rows[:, features]
            return replace(part, member=settled(part.member, [codes[at] for at in features], rows))
        case tuple():
            return tuple(settled(item, codes, rows) for item in part)
        case _ if is_dataclass(part) and not isinstance(part, type):
            own = {field.name: getattr(part, field.name) for field in fields(part)}
            return replace(part, **{name: settled(own[name], codes, rows) for name in own})
    return part


def mean_row(rows: Floats) -> Floats:
    """Blanks are left out. A feature that is always blank has 0."""
    return np.nansum(rows, axis=0) / (~np.isnan(rows)).sum(axis=0).clip(min=1)


def _with_codes(
    steps: Sequence[Step], codes: Sequence[Codes]
) -> tuple[tuple[Step, ...], Sequence[Codes]]:
    """The steps, and the codes of the features that they give."""
    coded = []
    for step in steps:
        match step:
            case Branches():
                pairs = zip(step.steps, step.features, strict=True)
                branches = (_with_codes(own, [codes[at] for at in some])[0] for own, some in pairs)
                step = replace(step, steps=tuple(branches))
            case Swap():
                step = Swap(_numbers(step.old, codes), _numbers(step.new, codes))
            case Recode():
                keys = _numbers(step.keys, [*codes] * len(step.keys))
                step = Recode(keys, step.codes, step.indicators)
        coded.append(step)
        codes = [codes[at] for at in sources_of([step], len(codes))]
    return tuple(coded), codes


def _numbers(values: np.ndarray, codes: Sequence[Codes]) -> Floats:
    if values.dtype != object:
        return values
    return np.array([own.get(x, x) for x, own in zip(values, codes, strict=True)], float)

"""Carrying the features' parts through a curve, so that they still add up."""

from collections.abc import Callable, Sequence

import numpy as np

from fairens.fairness.groups import Floats
from fairens.predictors.base import Parts

LEAST_MOVE = 1e-9  # a shorter chord's slope would be mostly rounding error


def chord(curve: Callable[[Floats], Floats], start: Floats, end: Floats) -> Floats:
    """The curve's mean slope between two points."""
    end = np.where(abs(end - start) < LEAST_MOVE, start + LEAST_MOVE, end)
    return (curve(end) - curve(start)) / (end - start)


def carried(curve: Callable[..., Floats], inputs: Sequence[Parts], ends: Sequence[Floats]) -> Parts:
    """The parts of `curve(*ends)`, from those of its inputs.

    The inputs move from their baselines one at a time: in order and in reverse, averaged. For two
    inputs that gives their Shapley values.
    """
    starts = [np.array([own.baseline]) for own in inputs]

    def slope(at: int, earlier: Sequence[Floats], later: Sequence[Floats]) -> Floats:
        return chord(lambda x: curve(*earlier[:at], x, *later[at + 1 :]), starts[at], ends[at])

    features = np.zeros(inputs[0].features.shape)
    for at, own in enumerate(inputs):
        features += own.features * (slope(at, ends, starts) + slope(at, starts, ends))[:, None] / 2
    return Parts(curve(*starts).item(), features)


def softmax_chords(start: Floats, end: Floats, values: Floats) -> Floats:
    """The slopes of Σ values · softmax(logits), for logits along the last axis.

    A probability moves by its logarithmic mean times the move of its logarithm, exactly.
    """
    if end.shape[-1] == 1:
        start, end = (np.insert(logit, 0, 0, axis=-1) for logit in (start, end))
        return softmax_chords(start, end, values)[..., 1:]
    logs = (logits - np.logaddexp.reduce(logits, -1, keepdims=True) for logits in (start, end))
    means = chord(np.exp, *logs).clip(min=1e-300)
    return means * (values - (means @ values / means.sum(axis=-1))[..., None])

"""From log-odds to probabilities and margins."""

import numpy as np

from fairens.scoring.predictor import Floats, Parts


def sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2  # which, unlike exp, cannot overflow


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis. A single logit is that of the second of two classes."""
    if logits.shape[-1] == 1:
        return sigmoid(np.concatenate([-logits, logits], axis=-1))
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def margin_parts(baseline: float, features: Floats) -> Parts:
    """Turn the parts of a logit into parts of its margin, in the same proportions."""
    moved = features.sum(axis=1)
    start, end = np.tanh(baseline / 2), np.tanh((baseline + moved) / 2)
    slope = (1 - start * end) / 2  # of the chord between them, as they meet
    np.divide(end - start, moved, out=slope, where=abs(moved) > 1e-5)
    return Parts(float(start), features * slope[:, None])

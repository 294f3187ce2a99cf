"""From a corrected rule to a margin, for the estimators and the saved predictors alike."""

import numpy as np

from fairens.fairness.groups import Floats


def within_floors(margin: Floats, eta: Floats, floors: Floats | None) -> Floats:
    """The margin, held back from a no or a yes whose own probability is under its floor."""
    if floors is None:
        return margin
    room_for_no, room_for_yes = 2 * (1 - eta - floors[0]), 2 * (eta - floors[1])
    margin = np.where(room_for_yes < 0, np.minimum(margin, room_for_yes), margin)
    return np.where(room_for_no < 0, np.maximum(margin, -room_for_no), margin)

"""From a corrected rule to a margin, for the estimators and the saved predictors alike."""

import numpy as np

from fairens.fairness.groups import Floats

EDGE = 1e-6  # keeps a threshold's log-odds finite
LEAST_SLOPE = 1e-300  # keeps a division finite
LEAST_YES = 2e-6  # the least margin that shows in a score of six decimals


def within_floors(margin: Floats, eta: Floats, floors: Floats | None) -> Floats:
    """The margin, held back from a no or a yes whose own probability is under its floor."""
    if floors is None:
        return margin
    room_for_no, room_for_yes = 2 * (1 - eta - floors[0]), 2 * (eta - floors[1])
    margin = np.where(room_for_yes < 0, np.minimum(margin, room_for_yes), margin)
    return np.where(room_for_no < 0, np.maximum(margin, -room_for_no), margin)


def odds_margin(lead: Floats, slope: Floats | float, eta: Floats, floors: Floats | None) -> Floats:
    """A margin that decides as `within_floors(lead, eta, floors)` does, and ranks better.

    `lead` is a line in η with this `slope`, and crosses zero at the row's own threshold. A large
    correction swamps η in the lead. It cannot swamp η's log-odds, which have no limit.
    """
    lowest, highest = (0.0, 1.0) if floors is None else (floors[1], 1 - floors[0])
    # A line that does not rise has no threshold, so the floor on the row's side stands in.
    threshold = eta - lead / np.maximum(slope, LEAST_SLOPE)
    margin = past_threshold(eta, threshold, lowest, highest)
    # On a floor, or past an edge, the threshold alone cannot tell the decision.
    decided = within_floors(lead, eta, floors)
    least = np.minimum(decided, LEAST_YES)
    return np.where(decided > 0, np.maximum(margin, least), np.minimum(margin, 0.0))


def past_threshold(
    eta: Floats, threshold: Floats | float, lowest: float = 0.0, highest: float = 1.0
) -> Floats:
    """tanh((logit η − logit threshold) / 2), in a form that holds for an η of 0 or 1."""
    threshold = np.minimum(np.maximum(threshold, max(lowest, EDGE)), min(highest, 1 - EDGE))
    for_yes, for_no = eta * (1 - threshold), abs(1 - eta) * threshold  # η may round past 1
    return (for_yes - for_no) / (for_yes + for_no)

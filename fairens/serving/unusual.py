"""Signs that new rows are unlike the training rows, which a model decides all the same."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairens.fairness.groups import Floats, Mask
from fairens.serving.description import Description
from fairens.tables.column import Column
from fairens.tables.encoding import MIN_PEOPLE

WIDTHS_BEYOND = 3  # honest rows of a long-tailed column often lie one or two ranges beyond it
MIN_ROWS = 20  # before a batch as a whole says anything
SHIFTED_SHARE = 0.9  # of a batch, beyond the training rows' first or ninth decile
# A share approved is unusual if its odds differ from the hold-out's this much, and beyond chance.
ODDS_RATIO = 3
STANDARD_ERRORS = 4


def extent(values: Floats) -> tuple[float, ...]:
    """The fifth least value, the first and ninth deciles and the fifth greatest, all rounded.

    Zeros are left out here and among new rows: they often mean "none", and have no scale.
    """
    ordered = np.sort(values[abs(values) > 0])
    if len(ordered) < 10 * MIN_PEOPLE:
        return ()
    places = [MIN_PEOPLE - 1, len(ordered) // 10, -1 - len(ordered) // 10, -MIN_PEOPLE]
    return tuple(float(f"{value:.6g}") for value in ordered[places])


class Ranges:
    """Where each column's numbers lay in training. It takes a row of numbers for each column."""

    def __init__(self, columns: Sequence[Column]) -> None:
        extents = np.array([column.extent or [np.nan] * 4 for column in columns])
        low, self._first, self._ninth, high = extents.T[:, :, None]
        width = np.where(high > low, high - low, np.nan)
        self._ceiling, self._floor = high + WIDTHS_BEYOND * width, low - WIDTHS_BEYOND * width
        # Amounts that are far too small lie close to the range, except on a scale of ratios.
        by_ratio = low * low / np.where((low > 0) & (high > 2 * low), high, np.nan)
        self._floor = np.fmax(self._floor, by_ratio)

    def far_outside(self, numbers: Floats) -> Mask:
        return (numbers > self._ceiling) | ((numbers < self._floor) & (numbers != 0))

    def tally(self, numbers: Floats) -> Floats:
        """For each column, how many numbers there are, and how many below and above the deciles."""
        given = abs(numbers) > 0
        tails = given, given & (numbers < self._first), given & (numbers > self._ninth)
        return np.count_nonzero(tails, axis=2)


def shifted_columns(columns: Sequence[Column], tally: Floats) -> Iterator[str]:
    """A notice for each column whose numbers nearly all lie in one tail of the training rows'."""
    given, *tails = tally
    for side, counts, decile in zip(("below", "above"), tails, (1, 2), strict=True):
        for at in np.flatnonzero((given >= MIN_ROWS) & (counts >= SHIFTED_SHARE * given)).tolist():
            yield (
                f"Column {columns[at].name!r} is {side} {columns[at].extent[decile]:,g} in "
                f"{counts[at] / given[at]:.0%} of these rows, but in at most a tenth of the "
                "training rows. Check its unit."
            )


def unusual_share(selected: int, rows: int, description: Description, yes: str) -> list[str]:
    """A notice if the share that got `yes` is far from the hold-out's."""
    if rows < MIN_ROWS or not description.hold_out:
        return []
    groups = next(iter(description.hold_out.values()))
    held_out = np.sum([*groups.values()], axis=(0, 1))
    usual, share = (held_out[1] + 0.5) / (held_out.sum() + 1), selected / rows
    error = np.sqrt(usual * (1 - usual) * (1 / rows + 1 / held_out.sum()))
    low, high = sorted([share * (1 - usual), usual * (1 - share)])
    if high < ODDS_RATIO * low or abs(share - usual) < STANDARD_ERRORS * error:
        return []
    return [
        f"{share:.0%} of these rows got {yes!r}, against {usual:.0%} of the hold-out in training. "
        "Check that they are the same kind of rows, in the same units."
    ]

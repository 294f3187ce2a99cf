"""Dividing rows at random, so that each part has its share of every stratum.

Rows that share a number in `people` stay together, in the stratum of their first row. Unlike
scikit-learn's stratified splits, these accept a stratum of one row.
"""

import numpy as np

from fairens.fairness.groups import Indices


def deal(strata: Indices, people: Indices, count: int, random: np.random.Generator) -> Indices:
    """Each row's fold, from dealing out the people of one stratum after another."""
    person, order, _, turn = _shuffled(strata, people, random)
    return (turn % count)[np.argsort(order)[person]]


def line_up(
    strata: Indices, people: Indices, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """The rows shuffled, and each one's position in a line of which any stretch is a fair sample.

    A person's rows all take their middle one's position, so no cut parts them.
    """
    person, order, stratum, turn = _shuffled(strata, people, random)
    sizes, lengths = np.bincount(stratum), np.bincount(person)
    # Spread each stratum's people evenly over [0, 1).
    rank = turn - (np.cumsum(sizes) - sizes)[stratum]
    line = order[np.argsort((rank + random.random(len(sizes))[stratum]) / sizes[stratum])]
    positions = np.empty_like(line)
    positions[line] = np.cumsum(lengths[line]) - (lengths[line] + 1) // 2
    shuffled = np.argsort(np.argsort(order)[person], kind="stable")
    return shuffled, positions[person[shuffled]]


def _shuffled(
    strata: Indices, people: Indices, random: np.random.Generator
) -> tuple[Indices, Indices, Indices, Indices]:
    """Each row's person, the people in random order, and in that order their strata and turns."""
    _, first_row, person = np.unique(people, return_index=True, return_inverse=True)
    order = random.permutation(len(first_row))
    stratum = np.unique(strata[first_row[order]], return_inverse=True)[1]
    return person, order, stratum, np.argsort(np.argsort(stratum, kind="stable"))

"""The columns that group probabilities may have been inferred from, which are no features.

A correction could use one to close the estimated gap, and leave the true gap as it was.
"""

from collections.abc import Collection

from fairens.errors import InputError, listing
from fairens.fairness.inferred import InferredGroups, revealing
from fairens.spelling import option
from fairens.tables.column import Column
from fairens.tables.features import read_features
from fairens.tables.names import PLACE_OR_NAME, name_words
from fairens.tables.options import TableSource
from fairens.tables.table import Table

NAMED = "by its name, it holds a place or a name"
REVEALING = "it explains a third or more of the variance of a group's probability"
RISK = "A correction could use such a column to close the estimated gap, and leave the true one"


def places_and_names(names: Collection[str]) -> dict[str, str]:
    """Those of the columns that are named as one, each with the reason to leave it out."""
    return {x: NAMED for x in names if PLACE_OR_NAME.fullmatch(name_words(x))}


def revealing_columns(
    table: Table, columns: tuple[Column, ...], groups: InferredGroups
) -> dict[str, str]:
    """The same for the columns whose values tell much of the probabilities."""
    return dict.fromkeys(revealing(read_features(table, columns)[0], groups), REVEALING)


def explain_barred(reasons: dict[str, str], table: Table, source: TableSource) -> list[str]:
    """A notice for each reason. A column that the user asked for is refused."""
    asked = dict.fromkeys(source.use, "use") | ({source.score: "score"} if source.score else {})
    for name, role in asked.items():
        if reason := reasons.get(table.find(name)):
            raise InputError(
                f"{option(role, name)} cannot go with {option('group_probability')}: {reason}. "
                f"{RISK}"
            )
    return [
        f"Left out of the features, as each may have gone into the group probabilities: "
        f"{listing(name for name in reasons if reasons[name] == reason)} ({reason}). {RISK}."
        for reason in dict.fromkeys(reasons.values())
    ]

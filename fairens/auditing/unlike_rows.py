"""The situation test on a table: which rows were treated unlike similar rows of another group?"""

import numpy as np
import pandas as pd

from fairens.auditing.decisions import AuditSource, Decisions
from fairens.datasets.encoding import Encoder
from fairens.errors import InputError
from fairens.fairness.groups import HIGH, LOW
from fairens.methods.boosting.situation import SituationTest, exceeds
from fairens.neighbors import NeighborSearch
from fairens.tables import infer_features, read_features


def unlike_rows(
    decisions: Decisions, source: AuditSource, k: int, threshold: float
) -> tuple[pd.DataFrame, list[str]]:
    """The rows, most unequal neighbourhood first, and notices on how likeness was judged.

    The paper's test flags a whole neighbourhood. A row is listed where that test, over the row and
    its neighbours, points its way, and most neighbours from the other side got the other decision.
    """
    if k < 1 or not 0 <= threshold <= 1:
        raise InputError("--neighbors takes a number from 1 up, and --threshold one from 0 to 1")
    table, selected = decisions.table, decisions.predictions
    roles = [source.prediction, *filter(None, [source.label]), *source.group, *source.drop]
    columns, unused = infer_features(table, exclude=roles, types=source.types, bands=source.bands)
    if not columns:
        raise InputError("--situation needs columns besides the decision, label and group")
    features, blanks = read_features(table, columns)

    search = NeighborSearch(Encoder.fit(features, onehot=True).transform(features))
    rows, neighbors = np.arange(len(table)), search.among_cases(min(k, len(table) - 1))
    sides = decisions.groups.at_least(source.min_group).pooled(selected)
    rates = SituationTest(np.column_stack([rows, neighbors]), sides).rates(selected)
    own, other = np.where(sides.codes == HIGH, rates[[HIGH, LOW]], rates[[LOW, HIGH]])
    direction = np.where(selected, 1, -1)
    listed = sides.counted & exceeds(direction * (own - other), threshold)
    listed &= direction * (other - 0.5) < 0

    lines = table.frame.index.to_numpy()
    found = pd.DataFrame(
        {
            "line": lines[listed],
            "group": np.take(decisions.groups.names, decisions.groups.codes[listed]),
            "decision": np.take(decisions.words, selected[listed]),
            "own_side_rate": own[listed],
            "other_side_rate": other[listed],
            "neighbor_lines": [" ".join(map(str, each)) for each in lines[neighbors[listed]]],
        }
    )
    order = np.argsort(-abs(own - other)[listed].round(9), kind="stable")
    used = f"Rows were compared on: {', '.join(column.name for column in columns)}."
    return found.iloc[order], [*unused, *blanks, used]

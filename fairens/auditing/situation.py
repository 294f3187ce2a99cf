"""The situation test on a table: which rows were treated unlike similar rows of another group?"""

import numpy as np
import pandas as pd

from fairens.auditing.outcomes import AuditedOutcome
from fairens.fairness.groups import HIGH, LOW
from fairens.methods.boosting.situation_test import SituationTest, exceeds
from fairens.neighbors.search import NeighborSearch
from fairens.tables.encoding import Encoder


def unlike_rows(
    outcome: AuditedOutcome, features: pd.DataFrame, min_group: int, k: int, threshold: float
) -> pd.DataFrame:
    """The rows, with the most unequal neighbourhood first.

    The paper's test flags a whole neighbourhood. A row is listed where that test, over the row and
    its neighbours, points its way, and most neighbours from the other side got the other decision.
    """
    grouped = outcome.groupings[-1].counted
    groups, features = outcome.groupings[-1][grouped], features[grouped]
    selected, lines = outcome.sample.outcomes[grouped], features.index.to_numpy()

    search = NeighborSearch(Encoder.fit(features, onehot=True).transform(features))
    rows, neighbors = np.arange(len(lines)), search.among_cases(min(k, len(lines) - 1))
    sides = groups.for_correction(min_group).pooled(selected)
    rates = SituationTest(np.column_stack([rows, neighbors]), sides).rates(selected)
    own, other = np.where(sides.codes == HIGH, rates[[HIGH, LOW]], rates[[LOW, HIGH]])
    direction = np.where(selected, 1, -1)
    listed = sides.counted & exceeds(direction * (own - other), threshold)
    listed &= direction * (other - 0.5) < 0

    found = pd.DataFrame(
        {
            "line": lines[listed],
            "group": np.take(groups.names, groups.codes[listed]),
            "decision": np.take(outcome.words, selected[listed]),
            "own_side_rate": own[listed],
            "other_side_rate": other[listed],
            "neighbor_lines": [" ".join(map(str, near)) for near in lines[neighbors[listed]]],
        }
    )
    order = np.argsort(-abs(own - other)[listed].round(9), kind="stable")
    return found.iloc[order]

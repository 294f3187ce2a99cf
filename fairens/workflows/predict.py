"""A saved model's decisions on a table, written beside its rows."""

from pathlib import Path

import pandas as pd

from fairens.datasets.encoding import Encoder
from fairens.errors import listing
from fairens.outputs import refuse_overwriting, write_files
from fairens.serving.model_file import load
from fairens.tables import read_features, read_table, table_bytes
from fairens.tables.column import fold
from fairens.tables.options import FileOptions
from fairens.tables.table import counted


def predict(
    model_path: Path,
    data: Path,
    out: Path,
    options: FileOptions,
    *,
    explain: bool = False,
) -> tuple[str, list[str]]:
    """Return a line that sums up what was written, and notices."""
    refuse_overwriting([out], [model_path, data])
    model, table = load(model_path), read_table(data, options)
    features, blanks = read_features(table, model.columns)
    decisions = model.decide_features(features, explain=explain)
    selected = (decisions["prediction"] == model.outcomes[1]).sum()

    notices = [*table.notices, *blanks, *_unseen(features, model.encoder)]
    taken = set(map(fold, table.frame.columns))
    for name in [name for name in decisions if name in taken]:
        free = name
        while free in taken:
            free = f"model_{free}"
        decisions = decisions.rename(columns={name: free})
        notices.append(f"The table already has a column {name!r}, so the model's is {free!r}.")
    write_files({out: table_bytes(pd.concat([table.frame, decisions], axis=1), out)})
    summary = (
        f"Wrote {counted(len(table), 'row')} to {out}; {selected:,} got {model.outcomes[1]!r}."
    )
    return summary, notices


def _unseen(features: pd.DataFrame, encoder: Encoder) -> list[str]:
    notices = []
    for feature, (name, column) in zip(encoder.features, features.items(), strict=True):
        if feature.categories is not None:
            unseen = column[column.notna() & ~column.isin(feature.categories)]
            if len(unseen):
                notices.append(
                    f"In {counted(len(unseen), 'row')}, column {name!r} has a value that the "
                    f"model did not learn: {listing(unseen.unique(), most=5)}."
                )
    return notices

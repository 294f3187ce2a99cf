"""A saved model's decisions on a table, written beside its rows, a batch at a time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairens.errors import counted
from fairens.files import refuse_other_kind, refuse_overwriting, replacing
from fairens.serving.model import Model
from fairens.serving.model_file import load
from fairens.serving.new_rows import Batches
from fairens.serving.unusual import unusual_share
from fairens.tables.column import fold
from fairens.tables.formats.reading import read_batches
from fairens.tables.formats.writing import check_suffix, write_tables
from fairens.tables.options import FileOptions
from fairens.tables.table import Table

MAX_MATRIX_CELLS = 8_000_000  # encoded at once


def predict_table(
    model_path: Path, data: Path, out: Path, options: FileOptions, *, explain: bool = False
) -> tuple[str, list[str]]:
    """Return a line that sums up what was written, and notices."""
    refuse_overwriting([out], [model_path, data])
    check_suffix(out)
    refuse_other_kind(out)
    model = load(model_path)
    batches, notices = Batches(model.input), dict[str, None]()
    rows = selected = 0

    def decided() -> Iterator[Table]:
        nonlocal rows, selected
        for table in _parts(data, options, model):
            X = model.encoder.expand(batches.numbers(table))
            decisions = model.decide_matrix(X, explain=explain)
            rows += len(table)
            selected += int((decisions["prediction"] == model.outcomes[1]).sum())
            names = _free_names(list(decisions), table)
            notices.update(dict.fromkeys(table.notices))
            for name, free in names.items():
                if name != free:
                    taken = f"The table already has a column {name!r}, so the model's is {free!r}."
                    notices[taken] = None
            added = {names[name]: _column(values) for name, values in decisions.items()}
            frame = pd.concat([table.frame, pd.DataFrame(added, table.frame.index)], axis=1)
            yield replace(table, frame=frame)

    with replacing(out) as file:
        write_tables(decided(), out, file)
    summary = f"Wrote {counted(rows, 'row')} to {out}; {selected:,} got {model.outcomes[1]!r}."
    on_share = unusual_share(selected, rows, model.description, model.outcomes[1])
    return summary, [*notices, *batches.notices(), *on_share]


def _parts(data: Path, options: FileOptions, model: Model) -> Iterator[Table]:
    size = max(MAX_MATRIX_CELLS // max(model.encoder.width, 40), 1)
    for table in read_batches(data, options):
        for start in range(0, len(table) or 1, size):
            yield replace(table, frame=table.frame.iloc[start : start + size])


def _column(values: np.ndarray) -> object:
    """Numbers as they are, and anything else as text, whatever a batch happens to hold."""
    return values if values.dtype.kind in "biuf" else pd.array(values.astype(object), dtype="str")


def _free_names(names: list[str], table: Table) -> dict[str, str]:
    taken = set(map(fold, [*table.frame.columns, *table.header.values()]))
    free = {name: name for name in names}
    for name in names:
        while fold(free[name]) in taken:
            free[name] = f"model_{free[name]}"
    return free

"""The files of statistics programs, whose codes may have labels: Stata, SPSS and SAS."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairens.tables.column import plain_number
from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import Table, Wanted

type Labels = dict[str, dict[Any, str]]  # by column, and then by code
type Ranges = dict[str, list[dict[str, Any]]]  # of each column's user-missing values

_READERS = {".sas7bdat": "read_sas7bdat", ".xpt": "read_xport"}
# A damaged file can crash pyreadstat, so it runs in a process of its own.
_READ = """
import io, pickle, sys, pyreadstat
_, reader, encoding = sys.argv
more = {"user_missing": True} if reader == "read_sav" else {}
content = io.BytesIO(sys.stdin.buffer.read())
frame, about = getattr(pyreadstat, reader)(content, encoding=encoding or None, **more)
pickle.dump((frame, about.variable_value_labels, about.missing_ranges), sys.stdout.buffer)
"""


def read_labelled(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    """Each code as its label, if it has one. A user-missing value is a word for a blank."""
    frame, labels, ranges = _stata(source) if source.suffix == ".dta" else _other(source, options)
    source.check(rows=len(frame), columns=frame.shape[1])
    codes, unknowns = {}, {}
    for name in (name for name in frame if labels.get(name) or ranges.get(name)):
        own, values = labels.get(name, {}), frame[name].dropna().unique().tolist()
        missing = {x for x in values if any(r["lo"] <= x <= r["hi"] for r in ranges.get(name, ()))}
        answers = {own.get(value) for value in values if value not in missing}
        # A label that an answer has too would make a blank of that answer.
        own = {
            code: text for code, text in own.items() if not (code in missing and text in answers)
        }
        unknowns[name] = tuple(own.get(value) or _text(value) for value in sorted(missing))
        if any(value in own for value in values):
            texts = list(own.values())
            codes[name] = {text: code for code, text in own.items() if texts.count(text) == 1}
            frame[name] = frame[name].astype(object).map({x: own.get(x) or x for x in values})
    frame = frame.set_axis(pd.RangeIndex(2, len(frame) + 2))
    yield Table(frame, column_blanks=unknowns, unknowns=unknowns, codes=codes)


def _stata(source: Source) -> tuple[pd.DataFrame, Labels, Ranges]:
    with pd.read_stata(source.whole(), iterator=True, convert_categoricals=False) as reader:
        frame, sets = reader.read(), reader.value_labels()
        # pandas shows no public list of each column's set of labels.
        used = zip(frame.columns, reader._lbllist, strict=True)
        return frame, {name: sets.get(key, {}) for name, key in used}, {}


def _other(source: Source, options: FileOptions) -> tuple[pd.DataFrame, Labels, Ranges]:
    reader = _READERS.get(source.suffix, "read_sav")
    words = [sys.executable, "-P", "-c", _READ, reader, options.encoding or ""]
    done = subprocess.run(words, input=source.whole().getvalue(), capture_output=True)
    if done.returncode:
        raise ValueError(
            done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "unreadable"
        )
    return pickle.loads(done.stdout)


def _text(value: Any) -> str:
    return plain_number(value) if isinstance(value, float) else str(value)

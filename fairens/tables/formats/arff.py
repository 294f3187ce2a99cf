"""Weka's ARFF: attributes, and then rows, dense or sparse. Values are kept as written."""

import re
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from fairens.errors import InputError, counted
from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import Table, Wanted

# A quoted value, a comment, a brace, a bare value, or an empty one between two commas.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+|(?<=,)(?=\s*,)""")
_PLAIN_ROW = re.compile(r"""[^\s'"{}%?]+""")
_NUMERIC = ("numeric", "real", "integer")  # the format makes no difference between them
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    names, kinds, zeros, rows = [], [], list[str | None](), {}
    with source.unstreamed.open_text(options.encoding) as (file, notices):
        lines = enumerate(file, 1)
        for _, text in lines:
            match _tokens(text.removeprefix("\ufeff")):
                case [keyword, name, kind, *values] if keyword.lower() == "@attribute":
                    names.append(_value(name))
                    kinds.append(kind.lower())
                    zeros.append(_value(values[0]) if kind == "{" else "0")
                case [keyword] if keyword.lower() == "@data":
                    break
        if not names or "relational" in kinds:
            raise ValueError("it lists no attributes of one flat table")
        for line, text in lines:
            if not (row := _row(text.strip(), zeros)):
                continue
            if len(row) != len(names):
                raise InputError(
                    f"{source}, line {line} has {counted(len(row), 'value')}, but the file lists "
                    f"{counted(len(names), 'attribute')}"
                )
            rows[line] = row
            if len(rows) % 1000 == 0:
                source.unstreamed.check(rows=len(rows), columns=len(names))
    source.check(rows=len(rows), columns=len(names))
    frame = pd.DataFrame(list(rows.values()), list(rows), range(len(names)), dtype="str")
    for at in (at for at, kind in enumerate(kinds) if kind in _NUMERIC):
        with suppress(ValueError):  # a slip is named if its column is used
            whole = frame[at].dropna().str.fullmatch(r"-?\d{1,18}").all()
            frame[at] = frame[at].astype("int64[pyarrow]" if whole else "float64")
    yield Table(frame.set_axis(names, axis="columns"), tuple(notices))


def _row(text: str, zeros: list[str | None]) -> list:
    """A row's values. A sparse row lists by place those that differ from `zeros`."""
    if _PLAIN_ROW.fullmatch(text):
        return text.split(",")
    tokens = _tokens(text)
    if tokens[:1] != ["{"]:
        return list(map(_value, tokens))
    row, pairs = zeros.copy(), tokens[1:-1]
    for place, token in zip(pairs[::2], pairs[1::2], strict=True):
        row[int(place)] = _value(token)
    return row


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[:1] != "%"]


def _value(token: str) -> str | None:
    if token.startswith(("'", '"')) and token[-1] == token[0]:
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
    return None if token in ("?", "") else token

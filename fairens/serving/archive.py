"""What all formats share: a zip archive of JSON and arrays, and the columns that it lists."""

import json
from collections.abc import Mapping
from functools import cache
from io import BytesIO
from math import isfinite
from types import UnionType
from typing import Any, BinaryIO, Literal, get_args, get_origin, get_type_hints
from zipfile import ZipFile

import numpy as np

from fairens.predictors.base import require
from fairens.tables.column import Column
from fairens.tables.encoding import Encoder, Feature
from fairens.tables.options import DATE_ORDERS

MANIFEST = "fairens.json"
MAX_BYTES = 4_000_000_000


class Archive:
    """Reads members as data. It never unpickles."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._zip = file, ZipFile(file)
        self._left = MAX_BYTES

    def content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def json(self, name: str) -> Any:
        return json.loads(self._read(name))

    def array(self, name: str) -> np.ndarray:
        stored = np.lib.format.read_array(BytesIO(self._read(name)), allow_pickle=False)
        return np.array(stored, stored.dtype.newbyteorder("="), order="C")

    def _read(self, name: str) -> bytes:
        # Counted at each reading, since a small file can name one large member many times.
        size = self._zip.getinfo(name).file_size
        self._left -= size
        if self._left < 0:
            raise MemoryError(f"it unpacks to more than {MAX_BYTES / 1e9:.0f} GB")
        with self._zip.open(name) as member:
            return member.read(size + 1)


_annotations: Any = cache(get_type_hints)


def from_fields[Record](kind: type[Record], values: dict[str, Any]) -> Record:
    for name, value in values.items():
        require(conforms(value, _annotations(kind)[name]), f"{name} has its type")
    return kind(**values)


def conforms(value: Any, annotation: Any) -> bool:
    """Whether this is what JSON makes of a value with that annotation."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is float:
        return type(value) in (int, float) and isfinite(value)
    if origin is None:
        return annotation is Any or type(value) is annotation
    if origin is Literal:
        return value in arguments
    if origin is UnionType:
        return any(conforms(value, argument) for argument in arguments)
    if issubclass(origin, Mapping):
        return type(value) is dict and all(conforms(v, arguments[1]) for v in value.values())
    if origin is tuple and ... not in arguments:
        return (
            type(value) is list
            and len(value) == len(arguments)
            and all(map(conforms, value, arguments, strict=True))
        )
    return type(value) is list and all(conforms(item, arguments[0]) for item in value)


def read_columns(manifest: dict[str, Any]) -> tuple[tuple[Column, ...], Encoder]:
    """How a table is read and encoded, which all formats store alike."""
    columns = tuple(from_fields(Column, stored) for stored in manifest["columns"])
    features = [from_fields(Feature, stored) for stored in manifest["encoding"]]
    require(all(len(column.extent) in (0, 4) for column in columns), "an extent has four numbers")
    require(len({column.name for column in columns}) == len(columns), "each column has its name")
    for column, feature in zip(columns, features, strict=True):
        _check_column(column, feature)
    return columns, Encoder(features)


def _check_column(column: Column, feature: Feature) -> None:
    conventions = {"number": ".,", "category": ".,", "date": DATE_ORDERS}[column.kind]
    require(column.convention in (None, *conventions), "the convention is known")
    require(column.name == feature.name and feature.spread > 0, "the column is encoded")
    if feature.categories is None:
        require(column.kind != "category" and not column.bands, "it has no categories")
        require(not feature.onehot, "indicators are for categories")
    else:
        count = len(feature.categories)
        require(column.kind == "category" and feature.fill in range(count), "a blank has a code")
        require(feature.rates is None or len(feature.rates) == count + 1, "each has a rate")
    require(not (feature.raw and (feature.onehot or feature.rates)), "a raw column is not encoded")
    require(feature.raw or not (feature.levels or feature.keeps_unseen), "the column is raw")
    require(bool(feature.rates) or not feature.keeps_code, "a code is kept beside a rate")

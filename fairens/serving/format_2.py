"""Format 2: JSON and arrays, sealed by a checksum. docs/model-file.md specifies it."""

import json
from dataclasses import asdict, fields
from hashlib import sha256
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

import fairens
from fairens.predictors import base, cases, corrected, ensembles, linear, nodes, trees
from fairens.predictors.base import require
from fairens.serving.archive import MANIFEST, Archive, from_fields, read_columns
from fairens.serving.description import Description
from fairens.serving.model import Model

KINDS: dict[str, type] = {
    "case_mean": cases.CaseMean,
    "case_vote": cases.CaseVote,
    "constant": base.Constant,
    "correction": corrected.Correction,
    "linear": linear.Linear,
    "lookup": corrected.Lookup,
    "mean": ensembles.Mean,
    "nodes": nodes.Nodes,
    "score": linear.Score,
    "soft_vote": ensembles.SoftVote,
    "term": corrected.Term,
    "trees": trees.Trees,
    "view": ensembles.View,
    "vote": ensembles.Vote,
}
SEAL_BYTES = 64


def model_bytes(model: Model, number: int, kinds: dict[str, type]) -> bytes:
    """In the format of that number, which has those kinds. One model always gives one result."""
    arrays: dict[str, bytes] = {}
    names = {kind: name for name, kind in kinds.items()}
    manifest = {
        "format": number,
        "fairens": fairens.__version__,
        "description": asdict(model.description),
        "outcomes": model.outcomes,
        "columns": list(map(asdict, model.columns)),
        "encoding": list(map(asdict, model.encoder.features)),
        "average": _as_json(model.average, arrays, names),
        "case_lines": _as_json(model.case_lines, arrays, names),
        "predictor": _as_json(model.predictor, arrays, names),
    }
    return sealed({MANIFEST: json.dumps(manifest, indent=1).encode(), **arrays})


def sealed(members: dict[str, bytes]) -> bytes:
    """An archive whose comment, at its very end, is the SHA-256 of all that comes before."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.comment = bytes(SEAL_BYTES)
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    body = buffer.getvalue()[:-SEAL_BYTES]
    return body + _seal(body)


def read_model(archive: Archive, manifest: dict[str, Any], kinds: dict[str, type] = KINDS) -> Model:
    content = archive.content()
    require(content[-SEAL_BYTES:] == _seal(content[:-SEAL_BYTES]), "the checksum matches")
    return Model(
        *read_columns(manifest),
        _from_json(manifest["predictor"], archive, kinds),
        tuple(manifest["outcomes"]),
        from_fields(Description, manifest["description"]),
        _from_json(manifest["average"], archive, kinds),
        _from_json(manifest["case_lines"], archive, kinds),
    )


def _seal(body: bytes) -> bytes:
    return sha256(body).hexdigest().encode()


def _as_json(value: Any, arrays: dict[str, bytes], names: dict[type, str]) -> Any:
    if isinstance(value, np.ndarray):
        buffer, name = BytesIO(), f"arrays/{len(arrays)}.npy"
        np.save(buffer, np.ascontiguousarray(value), allow_pickle=False)
        arrays[name] = buffer.getvalue()
        return {"array": name}
    if isinstance(value, tuple):
        return [_as_json(item, arrays, names) for item in value]
    if type(value) in names:
        own = {
            field.name: _as_json(getattr(value, field.name), arrays, names)
            for field in fields(value)
        }
        return {"kind": names[type(value)], **own}
    return value.item() if isinstance(value, np.generic) else value


def _from_json(value: Any, archive: Archive, kinds: dict[str, type]) -> Any:
    if isinstance(value, list):
        return tuple(_from_json(item, archive, kinds) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return archive.array(value["array"])
    own = {name: _from_json(item, archive, kinds) for name, item in value.items()}
    return kinds[own.pop("kind")](**own)

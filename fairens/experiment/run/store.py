"""Finished work, kept beside the results so that a rerun does only what is left."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from fairens.errors import InputError


class Store:
    """JSON values by key. With no folder it keeps nothing.

    Values are appended to plain files, a line each, behind a checksum. That needs no lock, which a
    network file system may not grant. A line that a kill or another run has torn fails its
    checksum, and its work is done again. Keys that agree up to their first "-" share a file.
    """

    def __init__(self, out: Path | None) -> None:
        self.folder = out / ".store" if out else None
        self.put({})  # refuse a folder that cannot be written before any work is done

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values that are here and whole."""
        wanted, values = set(keys), dict[str, Any]()
        for path in set(map(self._path, wanted)) if self.folder else ():
            with suppress(OSError):  # what cannot be read is computed
                for line in path.read_bytes().splitlines():
                    checksum, _, text = line.partition(b" ")
                    if checksum == _checksum(text):
                        values.update(json.loads(text))
        return {key: value for key, value in values.items() if key in wanted}

    def put(self, values: Mapping[str, Any]) -> None:
        if self.folder is None:
            return
        lines: dict[Path, bytes] = defaultdict(bytes)
        for key, value in values.items():
            text = json.dumps({key: value}).encode()
            lines[self._path(key)] += b"\n" + _checksum(text) + b" " + text
        try:
            with suppress(FileNotFoundError):  # deleted just now: the run still has its results
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
                for path, content in lines.items():
                    with path.open("ab", buffering=0) as file:
                        file.write(content)
        except OSError as error:
            raise InputError(f"cannot write {self.folder}: {error.strerror}") from error

    def _path(self, key: str) -> Path:
        return Path(self.folder or "", _checksum(key.partition("-")[0].encode()).decode())


def _checksum(text: bytes) -> bytes:
    return sha256(text).hexdigest()[:16].encode()

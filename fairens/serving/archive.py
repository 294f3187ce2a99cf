"""The zip archive that both formats are."""

import json
from io import BytesIO
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np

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

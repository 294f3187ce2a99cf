"""Finished work, kept beside the results so that a rerun does only what is left."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from fairens.errors import InputError
from fairens.experiment.fingerprint import digest
from fairens.outputs import write_files

Result = TypeVar("Result")


class Store:
    """JSON values by key. With no folder it keeps nothing.

    Each call is one SQLite transaction, so a kill loses no finished work and runs can share it.
    """

    def __init__(self, folder: Path | None) -> None:
        self.path = folder / ".store" / "trials.sqlite" if folder else None
        if self.path:
            write_files({self.path.with_name(".gitignore"): "*\n"})

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values that are here and whole."""
        query = "SELECT value, seal FROM work WHERE key = ?"
        wanted = list(keys)
        rows = self._transact(lambda db: [db.execute(query, [key]).fetchone() for key in wanted])
        return {
            key: json.loads(row[0])
            for key, row in zip(wanted, rows or (), strict=False)
            if row and row[1] == digest(key, row[0])
        }

    def put(self, values: Mapping[str, Any]) -> None:
        texts = {key: json.dumps(value) for key, value in values.items()}
        rows = [(key, text, digest(key, text)) for key, text in texts.items()]
        self._transact(lambda db: db.executemany("REPLACE INTO work VALUES (?, ?, ?)", rows))

    def _transact(self, action: Callable[[sqlite3.Connection], Result]) -> Result | None:
        if self.path is None:
            return None
        try:
            try:
                return _attempt(self.path, action)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self.path.unlink(missing_ok=True)  # it holds nothing that cannot be redone
                return _attempt(self.path, action)
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot use {self.path}: {error}") from error


def _attempt(path: Path, action: Callable[[sqlite3.Connection], Result]) -> Result:
    with closing(sqlite3.connect(path, timeout=60)) as db, db:
        db.text_factory = lambda text: text.decode(errors="replace")  # the seal judges it
        db.execute("CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value TEXT, seal TEXT)")
        return action(db)


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    """As against a full disk, a lock or a refusal, where the file is sound."""
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return error.sqlite_errorcode & 0xFF in damage

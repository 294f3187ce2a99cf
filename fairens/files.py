"""Reading a file's text, and writing files whole or not at all."""

import os
import shutil
import signal
import stat
import threading
from codecs import BOM_BE, BOM_LE
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4
lazy from zipfile import BadZipFile, ZipFile

lazy from bs4 import UnicodeDammit

from fairens.errors import InputError
from fairens.spelling import option

PACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}  # each suffix's module
MODEL, _TEXT = "a fairens model", "a text file"
_KINDS = {".xlsx": "an Excel workbook", ".parquet": "a Parquet file", ".gz": "a gzip file"}
# What tells a kind: a part of a zip archive, or the first bytes. Text in UTF-16 holds zeros.
_PARTS = {"fairens.json": MODEL, "xl/workbook.xml": _KINDS[".xlsx"]}
_MARKS = {b"PAR1": _KINDS[".parquet"], b"\x1f\x8b": _KINDS[".gz"], BOM_LE: _TEXT, BOM_BE: _TEXT}
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]
_DRAFTS: set[Path] = set()


def write_files(contents: Mapping[Path, str | bytes], *, private: bool = False) -> None:
    """Write every file aside first, so that a full disk leaves all earlier ones as they were."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            file = drafts.enter_context(replacing(path, private=private))
            if isinstance(content, str):  # a name that the locale cannot decode keeps its bytes
                content = content.encode(errors="surrogateescape")
            file.write(content)
            file.close()


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A draft that takes the place of `path`, and its permissions, if the block ends well.

    Only its owner can ever read a `private` file.
    """
    target = Path(os.path.realpath(path))
    cleanup = ExitStack()
    try:
        draft = cleanup.enter_context(draft_in(target.parent))
        target.parent.mkdir(parents=True, exist_ok=True)
        old = target.stat() if target.exists() else None
        if old and not stat.S_ISREG(old.st_mode):
            raise InputError(f"cannot write {path}: it is not a plain file")
        mode = 0o600 if private or old else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if old:
            mode = old.st_mode & (0o700 if private else 0o777)
            if draft.stat().st_gid != old.st_gid:
                try:
                    os.chown(draft, -1, old.st_gid)
                except PermissionError:
                    mode &= ~0o070  # the old group's rights must not pass to another group
            draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        cleanup.close()


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A path for a file or folder that goes when the block ends, or a signal stops the process.

    Only the main thread can handle a signal. One that the program handles or ignores is left alone.
    """
    draft = folder / f".{uuid4().hex}.part"
    main = threading.current_thread() is threading.main_thread()
    stops = [stop for stop in _STOPS if main and signal.getsignal(stop) == signal.SIG_DFL]
    _DRAFTS.add(draft)
    try:
        for stop in stops:
            signal.signal(stop, _stop)
        yield draft
    finally:
        _remove(draft)
        _DRAFTS.discard(draft)
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)


def _stop(number: int, frame: object) -> None:
    for draft in tuple(_DRAFTS):
        _remove(draft)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process outlives that


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def table_name(path: Path) -> str:
    """A data file's name without its suffixes, for naming what is made from it."""
    return (path.with_suffix("") if path.suffix.lower() in PACKERS else path).stem


def cannot_hold(path: Path, reason: str) -> InputError:
    """The error for a table that the output's format has no room for."""
    return InputError(f"cannot write {path}: {reason}; write a .csv file instead")


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise where an output is one of the inputs, under whatever name."""
    sources = [source for source in inputs if source.exists()]
    for output in filter(Path.exists, outputs):
        if any(output.samefile(source) for source in sources):
            raise InputError(
                f"{output} is an input of this command; choose another {option('out')}"
            )


def refuse_other_kind(path: Path, kind: str | None = None) -> None:
    """Raise where an output would replace a file that is not of this kind, or of its suffix's."""
    kind = kind or _KINDS.get(path.suffix.lower(), _TEXT)
    if path.is_file() and path.stat().st_size and _kind_of(path) != kind:
        raise InputError(
            f"{path} exists and is not {kind}; delete it, or choose another {option('out')}"
        )


def _kind_of(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(b"PK\3\4"):
        with suppress(BadZipFile), ZipFile(path) as archive:
            return next((_PARTS[name] for name in archive.namelist() if name in _PARTS), None)
        return None
    marked = (kind for mark, kind in _MARKS.items() if start.startswith(mark))
    # A cell may hold a stray control character. Of random bytes, a tenth are such.
    controls = sum(byte < 32 and byte not in b"\t\n\r" for byte in start)
    return next(marked, None if controls > len(start) / 20 else _TEXT)


def encoding_of(content: bytes) -> str:
    """The encoding that a byte order mark names, or else the first under which all is valid."""
    guess = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return guess.original_encoding or "utf-8"


def decode(content: bytes, path: Path) -> str:
    try:
        return content.decode(encoding_of(content)).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8") from None


def checksum(path: Path) -> str:
    """A file's SHA-256, as `sha256sum` prints it."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()

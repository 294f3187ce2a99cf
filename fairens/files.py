"""Reading a file's text, and writing files whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

lazy from bs4 import UnicodeDammit

from fairens.errors import InputError
from fairens.spelling import option

PACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}  # each suffix's module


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
    draft = target.parent / f".{uuid4().hex}.part"
    try:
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
        with suppress(OSError):
            draft.unlink()


def table_name(path: Path) -> str:
    """A data file's name without its suffixes, for naming what is made from it."""
    return (path.with_suffix("") if path.suffix.lower() in PACKERS else path).stem


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise where an output is one of the inputs, under whatever name."""
    sources = [source for source in inputs if source.exists()]
    for output in filter(Path.exists, outputs):
        if any(output.samefile(source) for source in sources):
            raise InputError(
                f"{output} is an input of this command; choose another {option('out')}"
            )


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

"""A file's bytes, out of any archive, and the limits on what is read whole."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from io import BytesIO, TextIOWrapper
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any
from zipfile import ZipFile

from fairens.errors import InputError, Notice, listing, unknown
from fairens.files import PACKERS, encoding_of
from fairens.spelling import option
from fairens.tables.column import fold

MAX_BYTES = 500_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
SAMPLE_BYTES = 4_000_000

# What an archiver adds, and what makers put beside their data.
_LITTER = re.compile(r"(.*/)?(__MACOSX/.*|\.[^/]*)?")
_NOTES = re.compile(r"(readme|licen[cs]e)[^.]*(\.(txt|html?|rtf|docx?))?|index|.*\.(md|pdf|names)")


@dataclass(frozen=True)
class Source:
    """A file, or a `member` of a .zip. A `streamed` one may be of any length."""

    path: Path
    streamed: bool = False
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.member!r} in {self.path}"

    @property
    def _name(self) -> PurePosixPath:
        return PurePosixPath((self.member or self.path.name).lower())

    @property
    def packer(self) -> str | None:
        return PACKERS.get(self._name.suffix)

    @property
    def suffix(self) -> str:
        return (self._name.with_suffix("") if self.packer else self._name).suffix

    @property
    def unstreamed(self) -> Source:
        return replace(self, streamed=False)

    def choose_member(self, wanted: str | None) -> tuple[Source, str | None]:
        """The wanted file, or else the one table; and `wanted` again if it may name a sheet."""
        with ZipFile(self.path) as archive:
            paths = {name: PureWindowsPath(fold(name)) for name in archive.namelist()}
        files = [name for name in paths if not _LITTER.fullmatch(name)]
        tables = [name for name in files if not _NOTES.fullmatch(paths[name].name)] or files
        chosen = tables
        if wanted is not None:
            path = PureWindowsPath(fold(wanted))  # either slash, with or without ./
            named = [name for name in paths if paths[name] == path]
            if named := named or [name for name in files if paths[name].name == str(path)]:
                chosen, wanted = named, None
            elif len(tables) > 1:
                raise InputError(f"{self}: {unknown('file', wanted, files)}")
        if not chosen:
            raise InputError(f"{self} holds no table")
        if len(chosen) > 1:
            raise InputError(f"{self} holds {listing(chosen)}; choose one with {option('sheet')}")
        return replace(self, member=chosen[0]), wanted

    @contextmanager
    def open(self) -> Iterator[Any]:
        with self.path.open("rb") as file, ExitStack() as stack:
            inner: Any = file
            if self.member is not None:
                inner = stack.enter_context(ZipFile(file).open(self.member))
            yield import_module(self.packer).open(inner) if self.packer else inner

    def whole(self) -> BytesIO:
        """The content of a format that cannot be read in parts."""
        with self.open() as file:
            content = file.read(MAX_BYTES + 1)
        self.unstreamed.check(size=len(content))
        return BytesIO(content)

    @contextmanager
    def open_text(self, stated: str | None) -> Iterator[tuple[IO[str], list[str]]]:
        """The file as text, and a notice if it is not Unicode."""
        sample = self._sample()
        encoding, notices = stated or (encoding_of(sample) if sample else "utf-8"), list[str]()
        advice = f"name its encoding, as in {option('encoding', 'cp1250')}, or save it as UTF-8"
        try:
            if not stated and not encoding.startswith("utf"):
                word = re.search(r"\w{0,20}[^\0-\x7f]+\w{0,20}", sample.decode(encoding))
                fact = (
                    f"{self} is not Unicode, so it was read as {encoding}, which gives "
                    f"{word[0][:40] if word else ''!r}."
                )
                notices.append(Notice(fact, f"If that is garbled, {advice}."))
            with self.open() as file:
                yield TextIOWrapper(file, encoding, newline=""), notices
        except UnicodeError:
            raise InputError(f"{self} is not all in {encoding}; {advice}") from None

    def _sample(self) -> bytes:
        """The first stretch that can tell encodings apart. It is empty for a file in ASCII."""
        sample, size = b"", 0
        with self.open() as file:
            while block := file.read(SAMPLE_BYTES):
                self.check(size=(size := size + len(block)))
                if not (sample or block.isascii()):
                    end = block.rfind(b"\n") if len(block) == SAMPLE_BYTES else -1
                    telling = end > 0 and not block[:end].isascii()
                    sample = (
                        block[: end + end % 2] if telling else block + file.readline(SAMPLE_BYTES)
                    )
        return sample

    def check(self, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
        limits = [
            (size > MAX_BYTES and not self.streamed, f"{MAX_BYTES / 1e6:,.0f} MB unpacked"),
            (columns > MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
            (rows * columns > MAX_CELLS and not self.streamed, f"{MAX_CELLS:,} cells"),
        ]
        for exceeded, limit in limits:
            if exceeded:
                raise InputError(f"{self} is past the limit of {limit}; keep fewer rows or columns")

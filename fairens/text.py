"""Bytes as text, for tables and configs alike."""

from pathlib import Path

from fairens.errors import InputError


def encoding_of(content: bytes) -> str:
    """The encoding that a byte order mark names, or else the first under which all is valid."""
    from bs4 import UnicodeDammit  # here, so that commands that read no text start sooner

    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return found.original_encoding or "utf-8"


def decode(content: bytes, path: Path) -> str:
    try:
        return content.decode(encoding_of(content)).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8") from None

"""Bytes as text, for tables and configs alike."""

from pathlib import Path

from charset_normalizer import from_bytes

from fairens.errors import InputError


def decode(content: bytes, path: Path) -> str:
    # Given every code page to choose from, it takes small Windows files for rarer ones.
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(f"{path} is not in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(match)

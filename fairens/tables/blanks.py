"""The words that a user says mean blank: in one column, as COL=WORD, or bare, in all."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from fairens.errors import InputError, Notice, listing
from fairens.spelling import option
from fairens.tables.table import Table


def columns_named(stated: Sequence[str]) -> list[str]:
    """What must be read for these words to find their columns."""
    return [text.partition("=")[0] for text in stated if not _is_bare(text)]


def with_blanks(table: Table, stated: Sequence[str]) -> Table:
    words = dict(table.column_blanks)
    for name, word in (_split(table, text) for text in stated if not _is_bare(text)):
        words[name] = (*words.get(name, ()), word)
    return replace(table, blank=tuple(filter(_is_bare, stated)), column_blanks=words)


def blanked_columns(table: Table) -> list[tuple[str, str]]:
    """Each bare word, with each column that holds it."""
    names = [name for name in table.frame.columns if name not in table.faults]
    return [
        (word, name)
        for word in table.blank
        for name in names
        if table.cells(name).among([word]).any()
    ]


def blank_notices(blanked: Collection[tuple[str, str]]) -> list[str]:
    notices: list[str] = []
    for word in dict.fromkeys(word for word, _ in blanked):
        names = [name for held, name in blanked if held == word]
        several = len(names) > 1
        fact = f"{word!r} was read as a blank in column{'s' * several} {listing(names)}."
        advice = f"For one column alone, use {option('blank', f'{names[0]}={word}')}."
        notices.append(Notice(fact, advice * several))
    return notices


def _is_bare(text: str) -> bool:
    """A word such as <=0 has no name before its sign."""
    return not re.search(r"\w.*=", text)


def _split(table: Table, text: str) -> tuple[str, str]:
    """The column and the word, either of which may hold an = of its own."""
    for sign in reversed(list(re.finditer("=", text))[1:]):
        with suppress(InputError):
            return table.find(text[: sign.start()]), text[sign.end() :]
    name, _, word = text.partition("=")
    try:
        return table.find(name), word
    except InputError as error:
        raise InputError(f"{option('blank', text)}: {error}") from None

"""What fairens raises and warns, and the wording that its messages share."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Self


class InputError(ValueError):
    """A mistake that the user can mend. The command line prints it alone and exits with 2.

    Examples
    --------
    >>> import fairens
    >>> fairens.load_dataset("cenus")
    Traceback (most recent call last):
    fairens.errors.InputError: unknown dataset 'cenus'; did you mean 'census'?
    """


class DataUnavailableError(InputError):
    """A dataset that is not shipped could not be fetched."""


class InputWarning(UserWarning):
    """A saved model decided on rows that it had to guess about, such as an unseen category.

    Examples
    --------
    A service that must not guess turns these into errors.

    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=InputWarning):
    ...     warnings.warn("a blank income", InputWarning)
    Traceback (most recent call last):
    fairens.errors.InputWarning: a blank income
    """


class FairnessWarning(UserWarning):
    """A fitted model missed its bound, or gives everyone the same answer.

    Examples
    --------
    A pipeline that must not go on with such a model turns these into errors.

    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=FairnessWarning):
    ...     warnings.warn("the model is constant", FairnessWarning)
    Traceback (most recent call last):
    fairens.errors.FairnessWarning: the model is constant
    """


class Notice(str):
    """A notice whose `fact` can be shown without its advice about options.

    Advice that opens with a semicolon or a bracket continues the fact's sentence.

    Examples
    --------
    >>> notice = Notice("Read sheet 'a'.", "; sheet chooses another.")
    >>> notice, notice.fact
    ("Read sheet 'a'; sheet chooses another.", "Read sheet 'a'.")
    """

    fact: str
    advice: str

    def __new__(cls, fact: str, advice: str = "") -> Self:
        opening = fact.removesuffix(".") if advice.startswith((";", "(")) else fact
        space = " " if advice and not advice.startswith(";") else ""
        notice = super().__new__(cls, opening + space + advice)
        notice.fact, notice.advice = fact, advice
        return notice

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.fact, self.advice


def listing(
    values: Iterable[object], most: int = 12, *, quoted: bool = True, separator: str = ", "
) -> str:
    """The values for a message, with a long list cut short."""
    shown = [repr(str(value)) if quoted else str(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return separator.join(shown[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that a name is unknown, with the nearest valid one or else all of them."""
    choices = list(valid)
    nearest = get_close_matches(str(name), choices, n=1, cutoff=0.6)
    if nearest:
        return f"unknown {kind} {str(name)!r}; did you mean {nearest[0]!r}?"
    advice = f"choose from {listing(choices, most=20)}" if choices else "there are none"
    return f"unknown {kind} {str(name)!r}; {advice}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sized(sizes: Mapping[str, float]) -> str:
    """Groups with their sizes, such as "'a' (3 rows), 'b' (1 row)"."""
    named = (f"{name!r} ({counted(int(size), 'row')})" for name, size in sizes.items())
    return listing(named, 8, quoted=False)

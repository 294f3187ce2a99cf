"""What a column's name says of it. The words are in names.toml."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ANY = {kind: f"({'|'.join(words)})" for kind, words in _WORDS["names"].items()}
_CODE_OF = r"( (code|id|no|number|line))?( ?\d+)?"

# To be matched against the whole of `name_words(name)`.
PROTECTED = re.compile(rf"(.* )?{_ANY['protected']}\d*( .*)?")
PROTECTED_IN_SOME_LAWS = re.compile(rf"(.* )?{_ANY['protected_in_some_laws']}( .*)?")
KEY = re.compile(rf"(.* )?({_ANY['key']}|{_ANY['person']}id)( \d+)?|id .*")
NUMBERED = re.compile(rf"(.* )?{_ANY['numbered']}")
PERSONAL = re.compile(rf"(.* )?{_ANY['person']} ?(no|nr|nbr|num|number|ref|code|name|#)?")
PLACE_CODE = re.compile(rf"(.* )?{_ANY['place_code']}{_CODE_OF}")
# Years at an address are no place, but a tract's income may have gone into the probabilities.
PLACE_OR_NAME = re.compile(
    rf"(?!.*\b(at|in|since)\b)(.* )?({_ANY['place_or_name']}{_CODE_OF}|{_ANY['place_code']}( .*)?)"
)
LOGARITHM = re.compile(rf"{_ANY['logarithm']} .*|.* {_ANY['logarithm']}|l(n|og)?{_ANY['pay']}s?")

PROTECTED_VALUES: list[list[list[str]]] = _WORDS["values"]["protected"]
PROTECTED_INITIALS: list[list[str]] = _WORDS["values"]["initials"]


@lru_cache(maxsize=4096)
def name_words(name: str) -> str:
    """A column's name as words in lower case: 'StaffNumber' gives 'staff number'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def is_logarithm(name: str) -> bool:
    return bool(LOGARITHM.fullmatch(name_words(name)))


def is_place(name: str) -> bool:
    return bool(PLACE_CODE.fullmatch(name_words(name)))

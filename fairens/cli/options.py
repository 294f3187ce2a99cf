"""Options that several commands share, and the reading of NAME=VALUE."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fairens.errors import InputError


def _text(name: str, metavar: str, words: str) -> object:
    return Option(name, metavar=metavar, help=words, show_default=False)


Data = Annotated[Path, Argument(metavar="DATA", help="A CSV, TSV, Excel or Parquet file.")]
Label = Annotated[str, _text("--label", "COL", "The column to predict.")]
Positive = Annotated[str, _text("--positive", "VALUE", "The value that counts as yes.")]
Group = Annotated[list[str], _text("--group", "COL", "The group's column. Repeat it to cross.")]
Favourable = Annotated[
    str | None, _text("--favourable", "VALUE", "The outcome that people want; else --positive.")
]
Drop = Annotated[list[str] | None, _text("--drop", "COL", "Leave a column out. Repeats.")]
Types = Annotated[
    list[str] | None,
    _text("--type", "COL=TYPE", "number, category, date, day-first or month-first. Repeats."),
]
Bands = Annotated[list[str] | None, _text("--bands", "COL=25,45,65", "Cut numbers into bands.")]
KeepGroup = Annotated[bool, Option("--keep-group", help="Make the group a feature too.")]
MinGroup = Annotated[int, Option(min=0, metavar="N", help="Smaller groups enter no gap.")]
Sheet = Annotated[str | None, _text("--sheet", "NAME", "The Excel sheet to read.")]
Decimal = Annotated[str | None, _text("--decimal", "MARK", "The decimal mark, '.' or ','.")]

Criterion = Annotated[
    str, Option(metavar="sd|eo", help="The gap in selection rate, or in true-positive rate.")
]
MaxGap = Annotated[float, Option(metavar="GAP", help="The gap allowed, as a fraction.")]
SelectionRate = Annotated[
    float | None, _text("--selection-rate", "SHARE", "The share of rows that parity selects.")
]

Folder = Annotated[Path, Option("--out", metavar="DIR", help="Where results go.")]
Splits = Annotated[int | None, Option(min=1, metavar="N", help="How many random splits.")]
Jobs = Annotated[int | None, _text("--jobs", "N", "Worker processes; all cores by default.")]
Scheduler = Annotated[str | None, _text("--scheduler", "ADDRESS", "Run on this Dask cluster.")]


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    found = {}
    for text in texts or ():
        name, equals, value = text.rpartition("=")
        if not (name and equals) or name in found:
            raise InputError(f"{option} takes NAME=VALUE, once for each name, not {text!r}")
        found[name] = value.strip()
    return found


def cuts(texts: list[str] | None) -> dict[str, tuple[float, ...]]:
    named = pairs("--bands", texts)
    try:
        return {name: tuple(map(float, value.split(","))) for name, value in named.items()}
    except ValueError:
        raise InputError("--bands takes rising numbers, as in --bands age=25,45,65") from None


def reading(
    favourable: str | None,
    drop: list[str] | None,
    types: list[str] | None,
    bands: list[str] | None,
    min_group: int,
    sheet: str | None,
    decimal: str | None,
) -> dict[str, Any]:
    return {
        "favourable": favourable,
        "drop": tuple(drop or ()),
        "types": pairs("--type", types),
        "bands": cuts(bands),
        "min_group": min_group,
        "sheet": sheet,
        "decimal": decimal,
    }

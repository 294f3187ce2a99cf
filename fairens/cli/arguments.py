"""Options that several commands share, and the reading of NAME=VALUE."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from typer import Argument, Option
from typer.core import TyperCommand

from fairens.errors import InputError
from fairens.spelling import as_flag
from fairens.tables.options import FileOptions, TableFile


class NoRepeats(TyperCommand):
    """Refuses a repeated option that takes one value, where the last would win in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or option.is_flag):
                raise InputError(f"{option.opts[0]} takes one value, but was given {times} times")
        return super().parse_args(ctx, args)


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter that is a dataclass by an option for each of its fields.

    A field is written `name: Annotated[type, "METAVAR", "help"]`. A tuple or a mapping repeats,
    and a positional field with no default is an argument.
    """
    own = signature(command).parameters
    bundles = {
        name: parameter.annotation
        for name, parameter in own.items()
        if is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def expanded(**given: Any) -> None:
        built = {
            name: bundle(**dict(_parsed(field, given.pop(field.name)) for field in fields(bundle)))  # type: ignore[operator]
            for name, bundle in bundles.items()
        }
        command(**given, **built)

    parameters: list[Parameter] = []
    for name, parameter in own.items():
        if name in bundles:
            kinds = get_type_hints(bundles[name])  # bare, since the dataclass checks ranges itself
            parameters += (_parameter(field, kinds[field.name]) for field in fields(bundles[name]))
        else:
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
    # Help lists what is required, then the options of a command, then those of the file.
    file_options = {field.name for field in fields(FileOptions)}
    parameters.sort(
        key=lambda parameter: (
            parameter.default is not parameter.empty,
            parameter.name in file_options,
        )
    )
    expanded.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def _parameter(field: Field, kind: Any) -> Parameter:
    *metavar, words = [note for note in get_args(field.type) if isinstance(note, str)]
    required = field.default is MISSING and field.default_factory is MISSING
    default: Any = Parameter.empty if required else field.default
    if get_origin(kind) in (tuple, Mapping):
        kind = list[get_args(kind)[0]]  # type: ignore[misc]
        default = default if required else list(() if default is MISSING else default) or None
    elif kind in (int | str, float | str | None):
        kind = str
    described: dict[str, Any] = {"metavar": "".join(metavar) or None, "description": words}
    if required and not field.kw_only:
        info = Argument(**described)
    else:
        info = Option(as_flag(field.name), show_default=default is not None, **described)
    return Parameter(
        field.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info]
    )


def _parsed(field: Field, value: Any) -> tuple[str, Any]:
    kind = get_args(field.type)[0]
    if kind == Mapping[str, str]:
        value = pairs(as_flag(field.name), value)
    elif get_origin(kind) is Mapping:
        value = cuts(value)
    elif get_origin(kind) is tuple:
        value = tuple(value or ())
    return field.name, value


def _text(name: str, metavar: str, words: str) -> object:
    return Option(name, metavar=metavar, description=words, show_default=False)


Data = Annotated[Path, Argument(metavar="DATA", description=get_args(TableFile)[-1])]
Folder = Annotated[Path, Option("--out", metavar="DIR", description="Where results go.")]
Splits = Annotated[int | None, Option(ge=1, metavar="N", description="How many random splits.")]
Params = Annotated[list[str] | None, _text("--param", "NAME=VALUE", "A parameter. Repeats.")]
Jobs = Annotated[int | None, _text("--jobs", "N", "Worker processes; all cores by default.")]
Scheduler = Annotated[str | None, _text("--scheduler", "ADDRESS", "Run on this Dask cluster.")]


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    named = {}
    for text in texts or ():
        name, equals, value = text.rpartition("=")
        if not (name and equals) or name in named:
            raise InputError(f"{option} takes NAME=VALUE, once for each name, not {text!r}")
        named[name] = value.strip()
    return named


def cuts(texts: list[str] | None) -> dict[str, tuple[float, ...]]:
    named = pairs("--bands", texts)
    try:
        return {name: tuple(map(float, value.split(","))) for name, value in named.items()}
    except ValueError:
        raise InputError("--bands takes rising numbers, as in --bands age=25,45,65") from None

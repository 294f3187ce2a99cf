"""The command line: its start, its exit statuses and its errors."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import fairens
from fairens.cli import commands
from fairens.cli.arguments import NoRepeats
from fairens.errors import InputError
from fairens.spelling import as_flag, spelled_by
lazy from fairens.cli.terminal import notify

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name, command in commands.COMMANDS.items():
    app.command(name, cls=NoRepeats)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fairens {fairens.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, description="Show the version.")
    ] = False,
) -> None:
    """Find and close the gap between groups in yes-or-no decisions.

    Exits with 0 on success, 1 where trials or a check failed, and 2 on a mistake in the input.

    \b
    Example:
      fairens export census --out census.csv
      fairens compare census.csv --label income --positive ">50K" --group sex
    """


def main() -> None:
    # Most objects belong to modules, and live as long as the process. Searching them for garbage,
    # as they load and at exit, would take a third of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115  (None if closed)
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]  # a console may lack ± or λ
        setattr(sys, name, stream)
    try:
        try:
            with spelled_by(as_flag):
                app(prog_name="fairens")
        finally:
            sys.stdout.flush()
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        # Output that cannot be written would fail once more, with a traceback, as Python exits.
        sys.stdout = None
        _fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")


def _fail(message: str) -> NoReturn:
    notify([f"error: {message}"])
    sys.exit(2)

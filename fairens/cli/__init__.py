"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import fairens
from fairens.cli import audit, describe, experiments, predict, reproduction, training
from fairens.cli.options import Command
from fairens.cli.spelling import spell
from fairens.errors import InputError
from fairens.options import spelled_by

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (audit.audit, training.compare, training.fit, predict.predict, describe.describe):
    app.command(cls=Command)(command)
for command in (experiments.run, reproduction.verify, reproduction.readings, experiments.export):  # type: ignore[assignment]
    app.command(cls=Command)(command)
app.command("list", cls=Command)(experiments.list_everything)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fairens {fairens.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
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
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115  (None if closed)
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]  # a console may lack ± or λ
        setattr(sys, name, stream)
    try:
        try:
            with spelled_by(spell):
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
    from fairens.cli.terminal import notify

    notify([f"error: {message}"])
    sys.exit(2)

"""The command that says what a saved model is."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def describe(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `fairens fit`.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON instead.")] = False,
) -> None:
    """Show a saved model's method, columns, bounds, hold-out figures and training file.

    \b
    Example:
      fairens describe loans.fairens
    """
    from fairens.cli.terminal import show
    from fairens.serving.model_file import load
    from fairens.workflows.describe import as_document, facts_of

    facts = facts_of(load(model))
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        show(as_document(model.name, facts))

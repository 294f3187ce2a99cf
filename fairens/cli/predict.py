"""The command that applies a saved model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairens.cli import options as o
from fairens.cli.startup import quick_imports
from fairens.tables.options import FileOptions


@o.expand
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `fairens fit`.")],
    data: o.Data,
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")],
    explain: Annotated[bool, Option("--explain", help="Add what lies behind each.")] = False,
    *,
    options: FileOptions,
) -> None:
    """Add a saved model's prediction and score to each row.

    \b
    Example:
      fairens predict loans.fairens applicants.csv --explain --out decided.csv
    """
    with quick_imports():
        from fairens.cli.terminal import notify, show_blocks
        from fairens.reporting.document import Paragraph
        from fairens.workflows.predict import predict

    summary, notices = predict(model, data, out, options, explain=explain)
    notify(notices)
    show_blocks([Paragraph(summary)])

"""The commands that concern the two papers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from fairens.cli import options as o


def verify(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Results of `run`.")] = Path("results"),
) -> None:
    """Judge every published number and conclusion. Exits with 1 where a match is lost.

    \b
    Example:
      fairens run crime && fairens verify
    """
    from fairens.cli.terminal import notify, show
    from fairens.workflows.verify import verify

    document, intact = verify(folder)
    show(document)
    notify([f"For the figures, and why cells differ, see {folder / 'report.html'}"])
    raise Exit(not intact)


def readings(
    studies: Annotated[
        list[str] | None,
        Argument(metavar="[STUDY]...", help="Such as compas_readings or crime_scores; else all."),
    ] = None,
    out: o.Folder = Path("results"),
    splits: o.Splits = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Run the papers' methods under every choice that they leave open, for `verify`.

    \b
    Example:
      fairens readings compas_readings && fairens verify
    """
    from fairens.cli.terminal import notify, progress_bar
    from fairens.experiment.runner import open_workers
    from fairens.workflows.readings import run_studies

    with open_workers(jobs, scheduler) as workers, progress_bar() as progress:
        notices = run_studies(studies or [], out, splits, workers, progress)
    notify(notices)

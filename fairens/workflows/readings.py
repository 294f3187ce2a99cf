"""Running the studies of other readings of the papers, and writing their trials."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from fairens.errors import DataUnavailableError, InputError, unknown
from fairens.experiment.runner import Progress
from fairens.experiment.store import Store
from fairens.outputs import write_files
from fairens.reproduction.studies import STUDIES


def run_studies(
    names: Sequence[str], out: Path, splits: int | None, workers: Executor, progress: Progress
) -> list[str]:
    """Run the named studies, or all whose data can be had. Return a notice for each."""
    studies = {study.name: study for study in STUDIES}
    if strays := [name for name in names if name not in studies]:
        raise InputError(unknown("study", strays[0], studies))
    store, started, notices = Store(out), {}, []
    for name in dict.fromkeys(names) or studies:
        study = studies[name]
        try:
            started[name] = study.start(splits or study.splits, workers, store, progress)
        except DataUnavailableError as error:
            if names:
                raise
            notices.append(f"Left out {name}: {error}")
    for name, files in started.items():
        write_files({out / name / file: text for file, text in files().items()})
        notices.append(f"{name}: wrote {out / name / 'trials.csv'}")
    return notices

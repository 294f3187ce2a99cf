"""The studies that no config can state, since they vary the data's preparation and the scoring."""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import pandas as pd

from fairens.datasets.dataset import load_dataset
from fairens.errors import DataUnavailableError, InputError, unknown
from fairens.experiment.fingerprint import digest, environment, source_digest
from fairens.experiment.report.folder import to_csv
from fairens.experiment.run.runner import Progress
from fairens.experiment.run.store import Store
from fairens.files import write_files
from fairens.reproduction import case_trials, ensemble_trials
from fairens.reproduction.choices import CHOICE_NAMES
from fairens.reproduction.claims import EXPERIMENTS
from fairens.reproduction.preparation import Line
from fairens.reproduction.trial_tables import READING_SPLITS, SPLITS, SWEEPS, configs_of


@dataclass(frozen=True)
class ReadingStudy:
    name: str
    experiment: str
    trials: Callable[[str, int], Iterator[Line]]  # of one split
    splits: int

    def start(
        self, splits: int, workers: Executor, store: Store, progress: Progress
    ) -> Callable[[], dict[str, str]]:
        """Submit the splits that the store lacks. The result waits for them, and gives the files.

        Studies have few and long splits, so all are started before any is waited for.
        """
        code = {"fairens.reproduction code": source_digest(Path(__file__).parent)}
        versions, checksum = environment() | code, load_dataset(self.experiment).checksum
        identity = digest(self.name, versions, checksum, configs_of(self.experiment))
        keys = [f"{identity}-{index}" for index in range(splits)]
        stored = store.get(keys)
        finished = count(len(stored) + 1)

        def keep(key: str, future: Future[list[Line]]) -> None:
            if not future.cancelled() and not future.exception():
                store.put({key: future.result()})
                progress(self.name, next(finished), splits)

        futures = {}
        for index, key in enumerate(keys):
            if key not in stored:
                futures[key] = workers.submit(_run_split, self, index)
                futures[key].add_done_callback(partial(keep, key))

        def files() -> dict[str, str]:
            lines = stored | {key: future.result() for key, future in futures.items()}
            manifest = {"splits": splits, "data": {"sha256": checksum}, "versions": versions}
            return {
                "trials.csv": trials_csv([lines[key] for key in keys]),
                "manifest.json": json.dumps(manifest, indent=2) + "\n",
            }

        return files


STUDIES = [
    *(
        ReadingStudy(f"{name}_scores", name, ensemble_trials.score_trials, SPLITS)
        for name in EXPERIMENTS["ensemble"]
    ),
    *(
        ReadingStudy(f"{name}_readings", name, module.reading_trials, READING_SPLITS)
        for paper, module in (("ensemble", ensemble_trials), ("cbr", case_trials))
        for name in EXPERIMENTS[paper]
    ),
]


def trials_csv(by_split: list[list[Line]]) -> str:
    table = pd.DataFrame(
        line | {"split": index} for index, lines in enumerate(by_split) for line in lines
    )
    first = [name for name in ("method", *CHOICE_NAMES, *SWEEPS, "split") if name in table]
    return to_csv(table[[*first, *table.columns.drop(first)]], [*SWEEPS, "flips"])


def _run_split(study: ReadingStudy, index: int) -> list[Line]:
    # Many readings are poor ones, which give constant or ill-conditioned models. That is a result.
    with warnings.catch_warnings(action="ignore"):
        return list(study.trials(study.experiment, index))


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

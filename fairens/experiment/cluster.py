"""Running splits on an existing Dask cluster."""

import logging
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from fairens.datasets.dataset import Dataset
from fairens.errors import InputError
from fairens.experiment.fingerprint import environment
from fairens.experiment.setting import Setting
from fairens.experiment.splits import Protocol
from fairens.experiment.trial import Outcome
from fairens.experiment.workers import Finished, Pending, Workers, gather, run_on_one_thread

CONNECT_SECONDS = 8


class Cluster(Workers):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask; install the extra fairens[dask]") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def run(self, dataset: Dataset, protocol: Protocol, pending: Pending) -> Finished:
        if not pending:
            return
        names = (each.method_names() for settings in pending.values() for each in settings)
        methods = sorted(set().union(*names))
        ours = environment(methods)
        for worker, theirs in self._environments(methods).items():
            _refuse_if_different(worker, theirs, ours)

        # As a task's result, the data reaches each worker once, and outlives any worker's death.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            data = self._client.submit(_hold, dataset, key=f"dataset-{dataset.checksum}")
        task = partial(_run_if_same, methods, ours)
        yield from gather(self._client.get_executor(pure=False), task, data, protocol, pending)

    def close(self) -> None:
        self._client.close(timeout=1)

    def _environments(self, methods: list[str]) -> dict[str, Any]:
        # A nested function travels as code, so it runs even where fairens is absent or older.
        def describe(dask_worker: Any) -> tuple[str, dict[str, str]]:
            found = {}
            try:
                import fairens

                found["fairens"] = fairens.__version__
                from fairens.experiment.fingerprint import environment

                found |= environment(methods)
            except Exception:
                pass  # whatever is missing shows as a difference
            return f"{dask_worker.name} ({dask_worker.address})", found

        return dict(self._client.run(describe, on_error="ignore").values())


def _hold(dataset: Dataset) -> Dataset:
    return dataset


def _run_if_same(
    methods: list[str],
    ours: dict[str, str],
    dataset: Dataset,
    protocol: Protocol,
    index: int,
    settings: Sequence[Setting],
) -> list[Outcome]:
    """Workers may join after the run has begun, so each task checks again."""
    from distributed import get_worker

    worker = get_worker()
    _refuse_if_different(f"{worker.name} ({worker.address})", environment(methods), ours)
    return run_on_one_thread(dataset, protocol, index, settings)


def _refuse_if_different(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise InputError(
                f"Dask worker {worker} has {name} {theirs.get(name, 'missing')[:12]}, and this "
                f"machine has {version[:12]}; install the same on both"
            )

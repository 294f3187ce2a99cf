"""Running splits on an existing Dask cluster."""

import logging
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits
lazy from distributed import Client, KilledWorker, get_worker

from fairens.errors import InputError
from fairens.experiment.fingerprint import environment, user_modules
from fairens.experiment.run.trial import Task, TrialResult
from fairens.experiment.run.workers import Workers, run_task
from fairens.spelling import option

CONNECT_SECONDS = 8


class Cluster(Workers):
    in_flight = sys.maxsize  # the scheduler does the queueing, and holds the data once

    def __init__(self, address: str) -> None:
        try:
            import_module("distributed")
        except ImportError:
            extra = "install the extra fairens[dask]"
            raise InputError(f"{option('scheduler')} needs Dask; {extra}") from None
        for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address, self._executor = address, self._client.get_executor(pure=False)
        self._checked: set[str] = set()
        self._data: dict[str, Any] = {}

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(_on_one_thread, function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(OSError):  # the scheduler may be gone
            self._client.close(timeout=1)

    def _submit_task(self, task: Task) -> Future[list[TrialResult]]:
        methods = sorted({*spec.installed_names() for spec in task.specs})
        ours, checksum = environment(methods), task.dataset.checksum
        try:
            if repr(methods) not in self._checked:
                self._checked.add(repr(methods))
                for worker, theirs in self._environments(methods).items():
                    _refuse_if_different(worker, theirs, ours)
            if checksum not in self._data:
                # As a task's result, the data reaches each worker once, and outlives any worker.
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    key = f"dataset-{checksum}"
                    self._data[checksum] = self._client.submit(_hold, task.dataset, key=key)
            data = self._data[checksum]
            return self.submit(_run_if_same, methods, ours, data, _packed(task))
        except (OSError, RuntimeError) as error:
            raise self._lost() from error

    def _explain(self, error: Exception) -> str:
        if self._died(error):
            return "it stopped every worker that tried it: by a crash, or for want of memory"
        if isinstance(error, CancelledError | OSError):
            raise self._lost() from error
        return f"a worker could not run it ({type(error).__name__}: {error})"

    def _died(self, error: Exception) -> bool:
        return isinstance(error, KilledWorker)

    def _lost(self) -> InputError:
        return InputError(
            f"lost the Dask scheduler at {self._address}. Finished trials are stored, so the same "
            "command will do only the rest"
        )

    def _environments(self, methods: list[str]) -> dict[str, Any]:
        # A nested function travels as code, so it runs even where fairens is absent or older.
        def describe(dask_worker: Any) -> tuple[str, dict[str, str]]:
            versions = {}
            try:
                import fairens

                versions["fairens"] = fairens.__version__
                from fairens.experiment.fingerprint import environment

                versions |= environment(methods)
            except Exception:
                pass  # whatever is missing shows as a difference
            return f"{dask_worker.name} ({dask_worker.address})", versions

        return dict(self._client.run(describe, on_error="ignore").values())


def _packed(task: Task) -> bytes:
    """The task without its data, and with the code of plugin files, which no worker has."""
    from_files = any(method.code for spec in task.specs for method in spec.user_methods.values())
    modules = [sys.modules[name] for name in user_modules()] if from_files else []
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(replace(task, dataset=None))  # type: ignore[arg-type]
    except Exception as error:
        raise InputError(f"a method cannot be sent to the cluster: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _on_one_thread(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    threadpool_limits(1)  # for good: a worker's other threads may be in mid-task
    return function(*args, **kwargs)


def _hold(dataset: Any) -> Any:
    return dataset


def _run_if_same(
    methods: list[str], ours: dict[str, str], dataset: Any, task: bytes
) -> list[TrialResult]:
    """Workers may join after the run has begun, so each task checks again."""
    worker = get_worker()
    _refuse_if_different(f"{worker.name} ({worker.address})", environment(methods), ours)
    return run_task(replace(cloudpickle.loads(task), dataset=dataset))


def _refuse_if_different(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise InputError(
                f"Dask worker {worker} has {name} {theirs.get(name, 'missing')[:12]}, and this "
                f"machine has {version[:12]}; install the same on both"
            )

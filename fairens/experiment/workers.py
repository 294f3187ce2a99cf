"""Where splits run: in this process, or in a pool of them."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import suppress
from typing import Any

import psutil
from loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from fairens.datasets.dataset import Dataset
from fairens.errors import InputError
from fairens.experiment.setting import Setting
from fairens.experiment.splits import Protocol
from fairens.experiment.trial import Outcome, run_split
from fairens.plugins import METHODS

Pending = Mapping[int, Sequence[Setting]]  # the trials still to do, by split
Finished = Iterator[tuple[int, list[Outcome]]]


class Workers:
    """Runs splits one after another, here."""

    def run(self, dataset: Dataset, protocol: Protocol, pending: Pending) -> Finished:
        """Yield each split's outcomes as it finishes."""
        with threadpool_limits():  # puts the caller's thread counts back afterwards
            for index, settings in pending.items():
                yield index, run_on_one_thread(dataset, protocol, index, settings)

    def close(self) -> None:
        pass


class Processes(Workers):
    """Starts its processes on first use, so that a run with nothing left to do starts none."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._pool: Any = None

    def run(self, dataset: Dataset, protocol: Protocol, pending: Pending) -> Finished:
        if len(pending) < 2:
            yield from super().run(dataset, protocol, pending)
            return
        self._pool = self._pool or ProcessPoolExecutor(
            self.jobs,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
            env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        crashed = yield from gather(self._pool, run_on_one_thread, dataset, protocol, pending)
        if crashed:  # one dead process breaks the pool, and the next config needs a sound one
            self.close()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


def gather(
    executor: Executor,
    task: Callable[..., list[Outcome]],
    dataset: Any,  # a Dataset, or Dask's handle on one
    protocol: Protocol,
    pending: Pending,
) -> Generator[tuple[int, list[Outcome]], None, bool]:
    """Yield outcomes as they finish; return whether any split lost its worker."""
    futures = {
        executor.submit(task, dataset, protocol, index, settings): index
        for index, settings in pending.items()
    }
    crashed = False
    for future in as_completed(futures):
        index = futures[future]
        try:
            outcomes = future.result()
        except InputError:
            raise
        except Exception as error:
            crashed = True
            failure = f"its worker stopped ({type(error).__name__}), perhaps for want of memory"
            outcomes = [Outcome(failure=failure) for _ in pending[index]]
        yield index, outcomes
    return crashed


def run_on_one_thread(
    dataset: Dataset, protocol: Protocol, index: int, settings: Sequence[Setting]
) -> list[Outcome]:
    """More threads would fight the other workers for cores, and could change a sum's last bit."""
    for setting in settings:  # a plugin may bring a threaded library of its own
        METHODS.load(setting.method)
    threadpool_limits(1)
    return run_split(dataset, protocol, index, settings)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

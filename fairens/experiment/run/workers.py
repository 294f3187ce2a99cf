"""Where splits run: in this process or in a pool of them, behind `concurrent.futures`."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from itertools import islice
from typing import Any

import psutil
from loky import ProcessPoolExecutor
from loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from fairens.errors import InputError
from fairens.experiment.run.trial import Task, TrialResult, run_split
from fairens.spelling import option, spelled_by

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

Finished = Iterator[tuple[Task, list[TrialResult]]]


class Workers(Executor):
    """Runs each function here, as it is submitted, on one thread.

    More threads would fight the other workers for cores, and could change a sum's last bit.
    """

    jobs = 1  # how many run at once, where that is known
    in_flight = 1  # tasks submitted at once

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with threadpool_limits(1):
            future.set_result(function(*args, **kwargs))
        return future

    def run(self, tasks: Sequence[Task]) -> Finished:
        """Yield each task's results as it finishes."""
        waiting = iter(tasks)
        running: dict[Future[list[TrialResult]], Task] = {}
        while True:
            for task in islice(waiting, self.in_flight - len(running)):
                running[self._submit_task(task)] = task
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                try:
                    results = future.result()
                except InputError:
                    raise
                except Exception as error:
                    lost = TrialResult(failure=self._explain(error), died=self._died(error))
                    results = [lost] * len(task.specs)
                yield task, results

    def _submit_task(self, task: Task) -> Future[list[TrialResult]]:
        return self.submit(run_task, task)

    def _explain(self, error: Exception) -> str:
        """Why a task gave nothing. Raises where the run cannot go on."""
        raise error

    def _died(self, error: Exception) -> bool:
        return isinstance(error, TerminatedWorkerError)


class Processes(Workers):
    """Starts its processes on first use, so that a run with little left to do starts none.

    Each has a pool to itself, since a process that dies fails all the work of its pool.
    """

    def __init__(self, jobs: int) -> None:
        self.jobs = self.in_flight = jobs
        self._pools: dict[int, Any] = {}
        self._queues: list[list[Future[Any]]] = [[] for _ in range(jobs)]

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self._queues = [[work for work in queue if not work.done()] for queue in self._queues]
        freest = min(range(self.jobs), key=lambda at: len(self._queues[at]))
        if freest not in self._pools:
            self._pools[freest] = ProcessPoolExecutor(
                1,
                initializer=_follow_parent,
                initargs=(os.getpid(),),
                env=dict.fromkeys(THREAD_VARIABLES, "1"),
            )
        try:
            future = self._pools[freest].submit(function, *args, **kwargs)
        except BrokenExecutor:
            self._pools.pop(freest).shutdown(kill_workers=True)
            return self.submit(function, *args, **kwargs)
        self._queues[freest].append(future)
        return future

    def run(self, tasks: Sequence[Task]) -> Finished:
        return super().run(tasks) if len(tasks) > 1 or self._pools else Workers().run(tasks)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        while self._pools:
            self._pools.popitem()[1].shutdown(kill_workers=True)

    def _explain(self, error: Exception) -> str:
        if self._died(error):
            return "its worker stopped: a method crashed it, or it ran out of memory"
        return (
            f"it could not be passed to another process ({type(error).__name__}); "
            f"{option('jobs', 1)} runs it in this one"
        )


def run_task(task: Task) -> list[TrialResult]:
    for spec in task.specs:  # building may import a library with threads of its own
        with suppress(Exception):
            spec.build()
    with threadpool_limits(1), spelled_by(task.speller):
        return run_split(
            task.dataset, task.splitting, task.index, task.specs, task.keep_predictions
        )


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

"""Timing a function or a whole process."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

import psutil
from threadpoolctl import threadpool_info

ROOT = Path(__file__).parents[1]
RELEASE = "a54d292"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
FAIRENS = [sys.executable, "-m", "fairens"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def best_time(work: Callable[[], Any], budget: float = 2.0) -> float:
    """The quickest of as many runs as fit in the budget, and at least one."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(
    words: Sequence[Any], cwd: Any = None, *, one_thread: bool = True, path: Path = ROOT
) -> Cost:
    """Wall time, and the most memory that the process and its children held at once."""
    variables = os.environ | {"PYTHONPATH": str(path)}
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, words)),
            cwd=cwd,
            env=variables | (ONE_THREAD if one_thread else {}),
            stdout=out,
            stderr=err,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.03)  # to look more often would take much of a core from the work
        seconds = time.perf_counter() - start
        out.seek(0), err.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"{words} failed: {err.read()}")
        return Cost(seconds, peak / 1e6, out.read())


@contextmanager
def released() -> Iterator[Path]:
    """A folder with release 0.2.0, for `run_process`. It runs with today's libraries."""
    with TemporaryDirectory() as scratch:
        source, site = Path(scratch, "source"), Path(scratch, "site")
        subprocess.run(["git", "clone", "--quiet", ROOT, source], check=True)
        subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=source, check=True)
        install = ["install", "--quiet", "--no-deps", "--target", site, source]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        yield site


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:,.{int(value < 100)}f} s"


def times(plain: float, ours: float) -> str:
    return f"{plain / ours:.1f}×"


def machine() -> str:
    import scipy.linalg  # noqa: F401  (loads the BLAS that the next line reports)

    kernel = next(
        pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"
    )
    names = ("scikit-learn", "fairlearn", "numba", "numpy")
    return (
        f"{os.cpu_count()} {platform.machine()} cores, BLAS kernel {kernel}, Python "
        f"{platform.python_version()}, {', '.join(f'{name} {version(name)}' for name in names)}."
    )

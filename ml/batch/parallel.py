"""The same work on many clips, a process to each core. A clip that fails, or kills its process, stops no other."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import cv2
import joblib
import psutil

from ml.runtime.errors import InputError, VideoError
from ml.runtime.progress import Progress

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

MEMORY_PER_PROCESS = 700_000_000

_lane: tuple[Any, Any, int]  # in a worker process: the shared progress array, the shared stop flag, and its place


def usable_processes() -> int:
    return max(1, min(joblib.cpu_count(), psutil.virtual_memory().available // MEMORY_PER_PROCESS))


def run_batch(
    work: Callable[[Job, Progress], Outcome],
    jobs: Sequence[Job],
    weights: Sequence[float],
    report: Callable[[float], None],
    processes: int | None = None,
) -> Iterator[tuple[Job, Outcome | InputError]]:
    """Each job with its outcome, as they finish. `work` must be importable; `report` is given the share done."""
    total = sum(weights) or 1.0
    # The largest go first, so that no core is left with one at the end.
    waiting = sorted(zip(jobs, (weight / total for weight in weights), strict=True), key=lambda pair: -pair[1])
    lanes = min(processes or usable_processes(), len(waiting))
    return _in_parallel(work, waiting, report, lanes) if lanes > 1 else _in_turn(work, waiting, report)


def _attempt(work: Callable[[Job, Progress], Outcome], job: Job, progress: Progress) -> Outcome | InputError:
    try:
        return work(job, progress)
    except InputError as error:
        return error
    except OSError as error:
        return InputError(f"{error.strerror or error}.")


def _in_turn(
    work: Callable[[Job, Progress], Outcome], waiting: list[tuple[Job, float]], report: Callable[[float], None]
) -> Iterator[tuple[Job, Outcome | InputError]]:
    cv2.setNumThreads(1)
    done = weight = 0.0

    def progress(stage: str, share: float) -> None:
        report(done + weight * share)

    for job, weight in waiting:
        yield job, _attempt(work, job, progress)
        done += weight
        report(done)


def _in_parallel(
    work: Callable[[Job, Progress], Outcome],
    waiting: list[tuple[Job, float]],
    report: Callable[[float], None],
    lanes: int,
) -> Iterator[tuple[Job, Outcome | InputError]]:
    context = multiprocessing.get_context("spawn")  # neither CUDA nor macOS survives a fork
    shares, stop = context.RawArray("d", lanes), context.RawValue("b")
    running: dict[Future, tuple[int, Job, float]] = {}

    # A pool to each process, since a pool whose process dies fails all that it was given.
    def new_pool(lane: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, context, _enter_lane, (shares, stop, lane))

    def start_next(lane: int) -> None:
        shares[lane] = 0.0
        if waiting:
            job, weight = waiting.pop(0)
            running[pools[lane].submit(_attempt, work, job, _lane_progress)] = lane, job, weight

    pools = [new_pool(lane) for lane in range(lanes)]
    done = 0.0
    try:
        for lane in range(lanes):
            start_next(lane)
        while running:
            for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
                lane, job, weight = running.pop(future)
                try:
                    outcome = future.result()
                except BrokenProcessPool:
                    outcome = VideoError("The process that was reading it crashed, or ran out of memory.")
                    pools[lane] = new_pool(lane)
                done += weight
                start_next(lane)
                yield job, outcome
            report(done + sum(shares[lane] * weight for lane, _, weight in running.values()))
    finally:
        stop.value = True
        for pool in pools:
            pool.shutdown(wait=False)


def _enter_lane(shares: Any, stop: Any, lane: int) -> None:
    global _lane
    _lane = shares, stop, lane
    os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and sets `stop`
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _lane_progress(stage: str, share: float) -> None:
    shares, stop, lane = _lane
    if stop.value:
        raise InputError("Stopped.")
    shares[lane] = share

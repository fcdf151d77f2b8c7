"""`score` on one short clip, and a second `./run`, by the clock, so it needs an idle machine.

python -m benchmarks.startup
"""

import re
import statistics
import time
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from benchmarks.exports import set_parser
from tests.stack import ROOT, Site, Stack, wait_until

STARTS = 5
IDLE_SECONDS = 10


def load_dashboard(stack: Stack, cookies: dict[str, str]) -> None:
    with httpx.Client(base_url=stack.url, cookies=cookies) as browser:
        for asset in set(re.findall(r'"(/static/[^"#]+)', browser.get("/").raise_for_status().text)):
            browser.get(asset).raise_for_status()


def workers_reported(stack: Stack) -> bool:
    expected = {worker.pid for worker in stack.children("worker --queue")}
    return expected <= {int(row["name"].rpartition(":")[2]) for row in stack.rows("SELECT name FROM analysis_worker")}


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def time_score(labelled: Path, folder: Path) -> None:
    """On a normal clip that the model has not seen, and on the first test clip."""
    (ordinary, *normal), site = sorted((labelled / "train").iterdir()), Site(folder)
    site.env.pop("OMP_NUM_THREADS")
    site.manage("train", *normal, "--out", folder / "model")
    for clip in ordinary, min((labelled / "test").iterdir()):
        score = partial(site.manage, "score", clip, "--model", folder / "model", "--out", folder)
        print(f"`score` on {clip.name}: median {statistics.median(timeit.repeat(score, number=1)):.1f} s")


def main() -> None:
    with TemporaryDirectory() as folder:
        time_score(set_parser(__doc__).parse_args().set, Path(folder))
        stack = Stack(Path(folder, "data"), command=[str(ROOT / "run")], WORKERS="")
        with stack:
            cookies = stack.admin.cookies()
        timings = []
        for number in range(STARTS):
            began = time.perf_counter()
            with stack:
                load_dashboard(stack, cookies)
                page = time.perf_counter() - began
                wait_until(lambda: workers_reported(stack))
                workers = time.perf_counter() - began
                if number == STARTS - 1:
                    processes = [psutil.Process(stack.process.pid), *stack.children()]
                    before = cpu_seconds(processes)
                    time.sleep(IDLE_SECONDS)
                    idle = (cpu_seconds(processes) - before) / IDLE_SECONDS
                    memory = sum(process.memory_full_info().pss for process in processes)
                stopping = time.perf_counter()
            timings.append((page, workers, time.perf_counter() - stopping))
    for what, seconds in zip(
        ("To a usable page", "To the quick worker", "To stop"), zip(*timings, strict=True), strict=True
    ):
        print(f"{what:22} median {statistics.median(seconds):4.1f} s, longest {max(seconds):4.1f} s of {STARTS}")
    print(f"Idle, {len(processes)} processes use {idle:.1%} of a core and {memory / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()

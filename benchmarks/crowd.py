"""Memory under 20 uploads at once and 50 sockets, one of them stalled: python -m benchmarks.crowd"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import clips
from tests.clips import looped
from tests.crowd import crowd
from tests.kills import Drill, twin
from tests.stack import ALL_WORKERS, Stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50, help="the size of each upload")
    parser.add_argument("--minutes", type=int, default=10, help="the length of the clip that the sockets follow")
    options = parser.parse_args()
    with (
        TemporaryDirectory() as name,
        Stack(Path(name, "data"), WORKERS=ALL_WORKERS) as stack,
        ThreadPoolExecutor() as pool,
    ):
        folder = Path(name)
        drill = Drill(stack, folder)
        watched = looped([drill.short], 60 * options.minutes, folder / "watched.mp4")
        small = clips.walkway(folder / "small.mp4", seconds=2)
        files = [twin(small, folder / f"{number}.mp4", padding=options.megabytes * 10**6) for number in range(20)]
        parts = {"Web server": "serve --fd", "Broker": "valkey", "Largest worker": "worker --queue"}
        processes = {part: stack.children(word) for part, word in parts.items()}

        def memory() -> list[int]:
            return [max(process.memory_info().rss for process in group) for group in processes.values()]

        began, samples = time.perf_counter(), [memory()]
        work = pool.submit(crowd, stack, drill.camera, watched, files)
        while wait([work], timeout=0.1).not_done:
            samples.append(memory())
        work.result()
        print(f"All done in {time.perf_counter() - began:.0f} s, with no error; every socket heard every score.")
    for part, sizes in zip(parts, zip(*samples, strict=True), strict=True):
        print(f"{part:15} {sizes[0] / 1e6:4.0f} MB before, {max(sizes) / 1e6:4.0f} MB at the peak")


if __name__ == "__main__":
    main()

"""What watching a folder of 100,000 files costs, in CPU time.

python -m benchmarks.folders
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.stack import Site


def measure(root: str, files: int) -> None:
    """Runs inside the site. Every file has been taken before."""
    from django.core.management import call_command
    from django.utils import timezone

    from analysis.jobs import folder_watch
    from analysis.models import Camera, Source, WatchedFile

    call_command("migrate", verbosity=0)
    for layout, per_folder in ("one folder", files), ("a folder an hour", 60):
        top = Path(root) / layout
        camera = Camera.objects.create(name=layout, watch_folder=str(top))
        source = Source.objects.create(camera=camera)
        key_of, rows = folder_watch.FolderWatch(source)._key, []
        for number in range(files):
            path = top / (name := f"{number // per_folder}/{number}.mp4")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            state = folder_watch.State.of(path.stat())._asdict()
            rows.append(WatchedFile(camera=camera, key=key_of(name), name=name, seen_at=timezone.now(), **state))
        WatchedFile.objects.bulk_create(rows)

        began = time.process_time()
        watch = folder_watch.FolderWatch(source)
        watch.poll()
        costs = {"start": time.process_time() - began}
        time.sleep(4)
        watch.poll()
        for case in "idle", "a new file", "each minute":
            if case == "a new file":
                (top / "0/new.mp4").touch()
            elif case == "each minute":
                watch._relist_at = 0
            began = time.process_time()
            watch.poll()
            costs[case] = time.process_time() - began
        print(f"{layout}: " + ", ".join(f"{case} {1000 * cost:.0f} ms" for case, cost in costs.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    files = parser.parse_args().files
    with TemporaryDirectory() as folder:
        (Path(folder) / "data").mkdir()
        site = Site(Path(folder) / "data", WATCH_ROOTS=folder)
        print(site.shell(f"from benchmarks.folders import measure; measure({folder!r}, {files})"), end="")


if __name__ == "__main__":
    main()

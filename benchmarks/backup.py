"""`backup`, `restore` and `verify` on a small site and on larger ones, beside `cp -r`: python -m benchmarks.backup

Each clip is random bytes with a real result of 20 segments. Times include each command's start.
"""

import argparse
import resource
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.stack import ROOT, Site

FILL = """
import hashlib, os, sys
sys.path.insert(0, {root!r})
from analysis import storage
from analysis.models import Camera
from tests.results import scored_clip

camera = Camera.objects.create(name="Gate")
for _ in range({clips}):
    clip = scored_clip(camera, *[(start, start + 60) for start in range(0, 9000, 450)], frames=9000)
    content = os.urandom({size})
    clip.sha256 = hashlib.sha256(content).hexdigest()
    clip.save()
    with storage.scratch() as folder:
        (folder / "file").write_bytes(content)
        storage.put(folder / "file", clip.original_key)
"""


def timed(step: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    step()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, sum(after[:2]) - sum(before[:2])


def measure(folder: Path, clips: int, megabytes: int) -> None:
    site, restored = Site(folder / "site"), Site(folder / "restored")
    site.manage("token", "admin")
    site.shell(FILL.format(root=str(ROOT), clips=clips, size=megabytes * 10**6))
    steps = {
        "cp -r and sync": partial(subprocess.run, "cp -r site copy && sync -f copy", shell=True, cwd=folder),
        "backup": partial(site.manage, "backup", folder / "backup"),
        "backup again": partial(site.manage, "backup", folder / "backup"),
        "restore": partial(restored.manage, "restore", folder / "backup"),
        "verify": partial(restored.manage, "verify"),
    }
    print(f"{clips:,} clips, {clips * megabytes:,} MB, {20 * clips:,} segments")
    for name, step in steps.items():
        print("  {:15} {:5.1f} s ({:.1f} s of CPU)".format(name, *timed(step)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--megabytes", type=int, default=10, help="the size of each clip")
    options = parser.parse_args()
    for clips in options.clips:
        with TemporaryDirectory() as folder:
            measure(Path(folder), clips, options.megabytes)


if __name__ == "__main__":
    main()

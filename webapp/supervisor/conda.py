"""Installs programs from conda-forge, without conda and without root.

As a script: `python -P conda.py FOLDER PACKAGE...`
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def install(prefix: Path, *packages: str) -> None:
    """Runs in a process of its own, which takes the solver's memory and threads with it when it ends."""
    done = subprocess.run([sys.executable, "-P", __file__, prefix, *packages], capture_output=True, text=True)
    if done.returncode != 0:
        raise OSError(done.stderr.strip().rpartition("\n")[2])


async def _solve_and_link(prefix: Path, packages: list[str]) -> None:
    import rattler

    shutil.rmtree(prefix, ignore_errors=True)
    prefix.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        gateway = rattler.Gateway(cache_dir=Path(downloads, "index"))
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(_solve_and_link(Path(sys.argv[1]), sys.argv[2:]))

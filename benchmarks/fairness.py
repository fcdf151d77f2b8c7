"""How long a 6-second upload takes while another camera keeps the workers busy: `python -m benchmarks.fairness`.

Also the time to claim a job from a long queue.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import cv2

from ml import demo
from tests import clips
from tests.kills import twin
from tests.stack import ALL_WORKERS, MANAGE, Site, Stack, wait_until

CLAIMING = """
import statistics, time, uuid
from analysis.models import Camera, Clip, Job
from analysis.queue import states

Job.objects.all().delete()
cameras = Camera.objects.bulk_create(Camera(name=uuid.uuid4().hex) for _ in range({cameras}))
rows = (Clip(camera=cameras[number % {cameras}], sha256=uuid.uuid4().hex, size=1) for number in range({jobs}))
Job.objects.bulk_create(
    Job(kind="process", queue="scoring", camera=clip.camera, clip=clip, subject=clip.pk)
    for clip in Clip.objects.bulk_create(rows)
)
times = []
for _ in range(100):
    start = time.perf_counter()
    job = states.claim(["scoring"], "benchmark")
    times.append(time.perf_counter() - start)
    states.finish(job)
print(f"{{1000 * statistics.median(times):.1f}} ms")
"""


def recorder_file(path: Path, seed: int) -> Path:
    """Six seconds in a format that browsers do not play, so that its playback copy has to be encoded."""
    size, rate = clips.WALKWAY_SIZE, clips.WALKWAY_RATE
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, size)
    for picture in demo.walkway(6, seed=seed, size=size, rate=rate):
        writer.write(picture)
    writer.release()
    return path


def time_uploads(site: Site, camera: int, paths: list[Path], situation: str) -> None:
    times = []
    for path in paths:
        start = time.monotonic()
        site.wait_for(f"clips/{site.upload(camera, path)}/", status="done", playback="ready")
        times.append(time.monotonic() - start)
    [[backlog]] = site.rows("SELECT COUNT(*) FROM analysis_clip WHERE status IN ('queued', 'processing')")
    summary = f"median {statistics.median(times):4.1f} s, longest {max(times):4.1f} s"
    print(f"{situation:40} {summary} ({backlog:,} other clips unfinished)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        uploads = [recorder_file(folder / f"{seed}.avi", seed) for seed in range(15)]
        short, archive = clips.fast_mover(folder / "short.mp4"), folder / "archive"
        archive.mkdir()
        for number in range(files):
            os.utime(twin(short, archive / f"{number}.mp4"), (0, 0))  # `import` waits for files that are new
        hour = clips.looped([short], 3600, folder / "hour.mp4")

        with Stack(folder / "data", WORKERS=ALL_WORKERS) as site:
            busy, quiet = site.make_camera("Busy"), site.make_camera("Quiet")
            for camera in (busy, quiet):
                site.upload(camera, clips.walkway(folder / "normal.mp4", seconds=20), "normal")
                site.wait_for(f"cameras/{camera}/", status="ready")
            time_uploads(site, quiet, uploads[:5], "Idle")

            workers = len(site.children("scoring"))
            long = [site.upload(busy, twin(hour, folder / "twin.mp4")) for _ in range(workers)]
            for clip in long:
                site.wait_for(f"clips/{clip}/", status="processing")
            time_uploads(site, quiet, uploads[5:10], "An hour-long clip on every worker")
            for clip in long:
                site.api.delete(f"clips/{clip}/")

            command = [*MANAGE, "import", str(archive), "--camera", "Busy"]
            with subprocess.Popen(
                command, env=site.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as importing:
                wait_until(lambda: site.rows("SELECT COUNT(*) FROM analysis_clip")[0][0] > files / 2, timeout=600)
                time_uploads(site, quiet, uploads[10:], f"During an import of {files:,} files")
                importing.terminate()

        for cameras in (1, 50):
            took = site.shell(CLAIMING.format(jobs=50_000, cameras=cameras))
            print(f"Claiming one of 50,000 jobs of {cameras} camera(s): {took.strip()}")


if __name__ == "__main__":
    main()

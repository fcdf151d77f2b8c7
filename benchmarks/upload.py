"""What the dashboard adds to scoring, by the clock, so it needs two idle cores: python -m benchmarks.upload

A 10-minute H.264 clip is uploaded and watched on its page in Chromium, with live frames, thumbnails and playback copy.
"""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import signed_in_page
from benchmarks.exports import set_parser
from ml.evaluation.sets import open_set
from tests.clips import looped
from tests.stack import ALL_WORKERS, MANAGE, Stack, wait_until


def watch(stack: Stack, page: Page, camera: int, video: Path) -> tuple[float, float, float]:
    """Seconds from the end of the upload to the page's first score, to `done`, and to the end of every job."""
    first_score: list[float] = []

    def heard(message: str | bytes) -> None:
        if isinstance(message, str) and '"scores"' in message[:20]:
            first_score.append(time.perf_counter())

    page.on("websocket", lambda socket: socket.on("framereceived", heard))
    clip = stack.upload(camera, video)
    uploaded = time.perf_counter()
    page.goto(f"/clips/{clip}/")
    while stack.get(f"clips/{clip}/")["status"] in ("queued", "processing"):
        page.wait_for_timeout(200)
    done = time.perf_counter()
    wait_until(lambda: all(job["finished_at"] for job in stack.get("jobs/", clip=clip)["results"]))
    return first_score[0] - uploaded, done - uploaded, time.perf_counter() - uploaded


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    labelled = open_set(arguments.set)
    with (
        TemporaryDirectory() as name,
        Stack(Path(name, "data"), WORKERS=ALL_WORKERS) as stack,
        sync_playwright() as playwright,
    ):
        folder = Path(name)
        video = looped(labelled.test, 60 * arguments.minutes, folder / "long.mp4")
        camera = stack.make_camera("Benchmark")
        for clip in labelled.train:
            stack.upload(camera, clip, "normal")
        stack.wait_for(f"cameras/{camera}/", 600, status="ready")

        model = stack.shell(
            "from analysis import storage; from analysis.models import Camera;"
            "print(storage.fetch(Camera.objects.get().model.key))"
        ).strip()
        began = time.perf_counter()
        subprocess.run([*MANAGE, "score", video, "--model", model, "--out", folder], check=True, capture_output=True)
        command = time.perf_counter() - began

        page = signed_in_page(playwright, stack)
        page.goto(f"/cameras/{camera}/")
        first, done, everything = watch(stack, page, camera, video)
    print(f"`score`, start-up included: {command:.1f} s")
    print(f"Upload to first score on the page: {first:.2f} s")
    print(f"Upload to done: {done:.1f} s ({done / command:.2f}×)")
    print(f"Upload to the last thumbnail: {everything:.1f} s ({everything / command:.2f}×)")


if __name__ == "__main__":
    main()

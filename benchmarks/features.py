"""Each feature by the clock, on an input and on ten times as much: python -m benchmarks.features

It runs on any set; the default is one that no speed was tuned to. It needs two idle cores.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.browser import signed_in_page
from benchmarks.exports import FOOTAGE, set_parser
from benchmarks.seeding import give_incidents
from benchmarks.startup import workers_reported
from ml.evaluation.sets import LabelledSet, open_set
from tests.browser.dropping import drop
from tests.clips import looped
from tests.stack import ALL_WORKERS, Stack

SIZES = (1, 10)
NORMAL_CLIPS, REVIEW_SECONDS, EXPORT_SECONDS, SEGMENTS = 3, 30, 10, 2000  # at size 1

timings: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    timings[name].append(time.perf_counter() - began)


def multiply_segments(camera: int, count: int) -> None:
    """Runs inside the site: copies the camera's real segments, with their signatures."""
    from itertools import cycle, islice

    from analysis.models import Segment

    real = list(Segment.objects.filter(camera=camera, origin="detected").values())
    Segment.objects.bulk_create(
        Segment(**row | {"id": None, "alarm_index": None}) for row in islice(cycle(real), count)
    )
    give_incidents()


def distinct_copies(clips: list[Path], count: int, folder: Path) -> list[Path]:
    """A trailing MP4 `free` box makes each copy a file of its own."""
    folder.mkdir()
    for number in range(count):
        filler = b"\0\0\0\x0cfree" + number.to_bytes(4)
        (folder / f"{number}.mp4").write_bytes(clips[number % len(clips)].read_bytes() + filler)
    return sorted(folder.iterdir())


def run(stack: Stack, page: Page, labelled: LabelledSet, folder: Path, size: int) -> None:
    normal = distinct_copies(labelled.train, NORMAL_CLIPS * size, folder / "normal")
    review = looped(labelled.test, REVIEW_SECONDS * size, folder / "review.mp4")

    with timed("Command: train"):
        stack.manage("train", folder / "normal", "--out", folder / "model")
    with timed("Command: score"):
        stack.manage("score", review, "--model", folder / "model", "--out", folder)

    camera = stack.make_camera(f"Size {size}")
    here = f"cameras/{camera}/"
    page.goto(f"/{here}")
    with timed("Browser: drop the normal clips, until ready"):
        drop(page, page.get_by_role("region", name="Normal footage"), *normal)
        expect(page.locator("#camera-header")).to_contain_text("Ready", timeout=600_000)
    with timed("REST: train again"):
        stack.api.post(f"{here}train/")
        stack.wait_for(here, 600, status="ready")
    with timed("REST: upload the clip to review, until done"):
        clip = stack.upload(camera, review)
        stack.finished_clip(clip, 600)
    with timed("REST: new budget, until rescored"):
        stack.api.patch(here, json={"alarm_budget": 20})
        stack.wait_for(here, 600, status="ready")
    with timed("REST: preview a budget"):
        stack.get(f"{here}sensitivity/", budget=1)
    with timed("REST: train `pca` and draw its curve"):
        stack.api.post(f"clips/{clip}/curves/", json={"scorer": "pca"}).raise_for_status()
        stack.wait_until(lambda: stack.get(f"clips/{clip}/curves/")["results"][0]["status"] == "done", 600)

    mark = stack.api.post("segments/", json={"clip": clip, "start": 0, "end": EXPORT_SECONDS * size}).json()
    with timed("REST: export a segment as MP4"):
        stack.api.get(f"segments/{mark['id']}/video/").raise_for_status()
    stack.shell(f"from benchmarks.features import multiply_segments; multiply_segments({camera}, {SEGMENTS * size})")
    with timed("REST: export segments as CSV"):
        stack.api.get("segments/export.csv", params={"camera": camera}).raise_for_status()
    with timed("Browser: open the queue, until a frame shows"):
        page.goto(f"/queue/?camera={camera}")
        page.wait_for_selector("[data-command=dismiss]:not([aria-disabled])")
    with timed("Browser: a false alarm by key, until in force"):
        with page.expect_response("**/incidents/verdicts/"):
            page.keyboard.press("f")
        stack.wait_for(here, 600, status="ready")
    page.goto("about:blank")

    for name in ("Command: import as many clips to review", "Command: import them again"):
        with timed(name):
            stack.manage("import", folder / "normal", "--camera", f"Size {size}")
    stack.api.delete(here).raise_for_status()


def main() -> None:
    parser = set_parser(__doc__)
    parser.set_defaults(set=FOOTAGE / "umn-hall")
    labelled = open_set(parser.parse_args().set)
    with (
        TemporaryDirectory() as name,
        Stack(Path(name, "data"), WORKERS=ALL_WORKERS) as stack,
        sync_playwright() as playwright,
    ):
        page = signed_in_page(playwright, stack)
        stack.wait_until(lambda: workers_reported(stack))
        for size in SIZES:
            Path(name, str(size)).mkdir()
            run(stack, page, labelled, Path(name, str(size)), size)
    print(f"{'Seconds at size':<48}" + "".join(f"{size:>7}×" for size in SIZES))
    for feature, seconds in timings.items():
        print(f"{feature:<48}" + "".join(f"{each:>8.2f}" for each in seconds))


if __name__ == "__main__":
    main()

"""Opening a camera's timeline, jumping on it and playing across files, with 50,000 one-minute clips, in Chromium.

python -m benchmarks.camera_timeline
"""

import argparse
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import signed_in_page
from benchmarks.timeline import zoom
from tests.clips import looped, walkway
from tests.stack import Stack

SIZE, RATE = (1280, 720), 15
FIRST = datetime(2025, 3, 1, tzinfo=UTC).timestamp()  # so that the clocks go forward on the way
OPENINGS, JUMPS, CROSSINGS = 5, 9, 3

WATCH_OPENING = """
window.opened = {};
new MutationObserver(() => {
    if (document.querySelector("#timeline[data-painted]")) opened.timeline ??= performance.now();
    if (document.querySelector(".screen[data-frame]")) opened.picture ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-painted", "data-frame"] });
"""

# Types a time, and gives the milliseconds until that frame of another clip is on show.
JUMP = """([text, frame]) => new Promise((resolve) => {
    const screen = document.querySelector(".screen"), form = document.getElementById("go-to");
    const [clip, began] = [screen.dataset.clip, performance.now()];
    const isThere = () => screen.dataset.clip !== clip && screen.dataset.frame === frame;
    const look = () => isThere() && resolve(performance.now() - began);
    new MutationObserver(look).observe(screen, { attributes: true });
    form.elements.time.value = text;
    form.requestSubmit();
})"""

# Plays, and gives the milliseconds for which the last frame of a clip, and the first of the next, were on show.
CROSS = """() => new Promise((resolve) => {
    const screen = document.querySelector(".screen"), play = document.querySelector(".play"), changes = [];
    const { clip } = screen.dataset;
    const observer = new MutationObserver(() => {
        const shown = `${screen.dataset.clip} ${screen.dataset.frame}`;
        if (shown !== changes.at(-1)?.shown) changes.push({ shown, at: performance.now() });
        if (screen.dataset.clip === clip || !(screen.dataset.frame > 3)) return;
        observer.disconnect();
        play.click();
        const first = changes.findIndex((change) => !change.shown.startsWith(`${clip} `));
        resolve([first, first + 1].map((index) => changes[index].at - changes[index - 1].at));
    });
    observer.observe(screen, { attributes: true });
    play.click();
})"""


def iso(seconds: float) -> str:
    return f"{datetime.fromtimestamp(FIRST + seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def opening(page: Page, url: str) -> dict[str, float]:
    page.goto(url)
    page.wait_for_function("() => opened.timeline && opened.picture")
    page.wait_for_load_state("networkidle")  # for the thumbnails
    return page.evaluate("opened")


def server_seconds(site: Stack) -> float:
    return sum(sum(child.cpu_times()[:2]) for child in site.children("serve "))


def measure(site: Stack, page: Page, camera: int, clips: int) -> None:
    page.add_init_script(WATCH_OPENING)
    page.goto("/")
    month = f"?at={iso(30 * clips)}&span={31 * 86400}"
    for name, query in ("the last day", ""), ("a month", month):
        first, *later = [opening(page, f"/cameras/{camera}/{query}") for _ in range(1 + OPENINGS)]
        usual = {part: np.median([each[part] for each in later]) for part in first}
        print(
            f"Opening on {name}: the timeline in {usual['timeline']:.0f} ms and the picture in "
            f"{usual['picture']:.0f} ms ({first['timeline']:.0f} and {first['picture']:.0f} ms the first time)"
        )
    zoom(page, ".lanes-area", "a month")

    opening(page, f"/cameras/{camera}/")
    random, jumps, before = np.random.default_rng(1), [], server_seconds(site)
    for clip in random.choice(clips - 1, JUMPS, replace=False):
        second = int(random.integers(1, 60))
        jumps.append(page.evaluate(JUMP, [iso(60 * int(clip) + second), str(second * RATE)]))
        time.sleep(0.7)
    print(
        f"A jump to a typed time shows its picture in {np.median(jumps):.0f} ms (the slowest in {max(jumps):.0f} ms), "
        f"for {1000 * (server_seconds(site) - before) / JUMPS:.0f} ms of the server's CPU time"
    )

    held = []
    for clip in random.choice(clips - 1, CROSSINGS, replace=False):
        page.evaluate(JUMP, [iso(60 * int(clip) + 58), str(58 * RATE)])
        held.append(page.evaluate(CROSS))
    last, first_of_next = np.median(held, axis=0)
    print(
        f"Playing across files, a last frame is on show for {last:.0f} ms and a first for {first_of_next:.0f} ms, "
        f"where each lasts {1000 / RATE:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=50_000)
    clips = parser.parse_args().clips
    with TemporaryDirectory() as scratch, Stack(Path(scratch) / "data", WORKERS="media,quick") as site:
        part = walkway(Path(scratch) / "part.mp4", seconds=2, size=SIZE, rate=RATE)
        video = looped([part], 60, Path(scratch) / "minute.mp4")
        code = f"from benchmarks.months import fill; print(fill({str(video)!r}, {clips}, {RATE}, {SIZE}, {FIRST}))"
        camera = int(site.shell(code))
        print(
            f"{clips:,} clips of a minute, {SIZE[1]}p at {RATE} frames/s; the load average is {os.getloadavg()[0]:.1f}"
        )
        with sync_playwright() as playwright:
            measure(site, signed_in_page(playwright, site), camera, clips)


if __name__ == "__main__":
    main()

"""Opening and zooming the timeline of a 24-hour clip, in Chromium.

python -m benchmarks.timeline
"""

import argparse
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import signed_in_page
from tests.browser.reviewing import clip, stage
from tests.clips import numbered
from tests.stack import Site, Stack

RATE = 30
SEGMENTS_AN_HOUR = 20
OPENINGS = 5

# Notes when the timeline first has points, and when the first frame of the video is on show.
WATCH_OPENING = """
window.opened = {};
new MutationObserver(() => {
    if (document.getElementById("timeline")?.dataset.points > 0) opened.timeline ??= performance.now();
    if (document.getElementById("player")?.dataset.frame) opened.picture ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-points", "data-frame"] });
"""

# One turn of the wheel for each frame, from the whole view down to single frames and back. Gives the frames' lengths.
ZOOM = """async (area) => {
    const { left, width } = area.getBoundingClientRect();
    const nextFrame = () => new Promise(requestAnimationFrame);
    const lengths = [];
    let before = await nextFrame();
    for (const deltaY of [...Array(150).fill(-20), ...Array(150).fill(20)]) {
        area.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: left + 0.4 * width, cancelable: true }));
        const now = await nextFrame();
        lengths.push(now - before);
        before = now;
    }
    return lengths;
}"""


def write_day(folder: Path, frames: int) -> Path:
    """A small picture, but with a day's index of frames, which a browser must read before it can show one."""
    with av.open(str(numbered(folder / "part.mp4", frames=60, rate=RATE, options={"g": "60"}))) as part:
        source = part.streams.video[0]
        packets = [(bytes(packet), packet.is_keyframe) for packet in part.demux(source) if packet.size]
        with av.open(str(folder / "day.mp4"), "w", container_options={"movflags": "faststart"}) as day:
            stream, time_base = day.add_stream_from_template(source), Fraction(1, RATE)
            for index in range(frames):
                content, is_keyframe = packets[index % len(packets)]
                packet = av.Packet(content)
                packet.stream, packet.time_base, packet.is_keyframe = stream, time_base, is_keyframe
                packet.pts, packet.dts, packet.duration = index, index, 1
                day.mux_one(packet)
    return folder / "day.mp4"


def open_clip(page: Page, url: str) -> dict[str, float]:
    page.goto(url)
    page.wait_for_function("() => opened.timeline && opened.picture", timeout=120_000)
    return page.evaluate("opened")


def zoom(page: Page, area: str, whole: str) -> None:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    lengths = np.array(page.locator(area).evaluate(ZOOM))
    metrics = {metric["name"]: metric["value"] for metric in devtools.send("Performance.getMetrics")["metrics"]}
    print(
        f"Zooming from {whole} to frames and back: {1000 / lengths.mean():.1f} frames/s, "
        f"95% of frames within {np.percentile(lengths, 95):.1f} ms, "
        f"{1000 * metrics['TaskDuration'] / len(lengths):.1f} ms of the page's CPU time a frame"
    )


def measure(site: Site, url: str) -> None:
    with sync_playwright() as playwright:
        page = signed_in_page(playwright, site)
        page.add_init_script(WATCH_OPENING)
        page.goto("/")

        first, *later = [open_clip(page, url) for _ in range(1 + OPENINGS)]
        for part in ("timeline", "picture"):
            usual = np.median([opening[part] for opening in later])
            print(f"From navigation to the {part}: {usual:.0f} ms ({first[part]:.0f} ms with nothing cached)")

        page.wait_for_timeout(2000)  # for the thumbnails and the next segment to load
        zoom(page, "#timeline .u-over", "the whole clip")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    hours = parser.parse_args().hours
    frames = hours * 3600 * RATE
    starts = np.linspace(1000, frames - 1000, hours * SEGMENTS_AN_HOUR, dtype=int).tolist()
    alarms = [(start, start + 90, 0.6 + index % 40 / 100, "cyclist") for index, start in enumerate(starts)]
    with TemporaryDirectory() as scratch, Stack(Path(scratch) / "data", WORKERS="media,quick") as site:
        scene = stage(site, write_day(Path(scratch), frames), day=[clip(*alarms, frames=frames, rate=RATE)])["day"]
        print(f"{hours} h, {frames:,} frames, {len(alarms)} segments")
        measure(site, scene.clip_url)


if __name__ == "__main__":
    main()

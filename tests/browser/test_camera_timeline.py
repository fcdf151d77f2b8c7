"""The camera's main page: playing across files, finding a moment, stacking cameras and giving a verdict."""

import re
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible
from tests.browser.dropping import drop
from tests.browser.reviewing import clip, press, stage
from tests.browser.test_box_sync import square_in

# Half a minute before Berlin's clocks go back from 03:00 to 02:00.
START = datetime(2025, 10, 26, 0, 59, 30, tzinfo=UTC)
FILES, FRAMES, RATE = 4, 10, 10

# For each frame that the browser presents: its clip, its number, and how bright the picture is under the page's box.
WATCH_FRAMES = """() => {
  window.samples = [];
  const screen = document.querySelector(".screen"), watched = new Set();
  const context = new OffscreenCanvas(120, 120).getContext("2d", { willReadFrequently: true });
  const watch = (video) => video.requestVideoFrameCallback((_now, { mediaTime }) => {
    watch(video);
    if (!video.matches(".is-shown")) return;
    const picture = new VideoFrame(video);
    context.drawImage(picture, 0, 0, 120, 120);
    const isSameFrame = Math.abs(picture.timestamp / 1e6 - mediaTime) < 1e-4;
    picture.close();
    if (isSameFrame) sample();
  });
  const sample = () => {
    const box = screen.querySelector("rect.box"), { clip, frame } = screen.dataset;
    if (!box) return samples.push([+clip, null, 0]);
    const { x, y, width, height } = box.getBBox(), whole = box.ownerSVGElement.viewBox.baseVal;
    const middle = [((x + width / 2) / whole.width) * 120, ((y + height / 2) / whole.height) * 120];
    samples.push([+clip, +frame, context.getImageData(...middle, 1, 1).data[1]]);
  };
  // The first frame of a file was decoded out of sight, and comes on show by a change of class.
  new MutationObserver((changes) => {
    if (!changes.some(({ target }) => target.matches("video.is-shown"))) return;
    context.drawImage(screen.querySelector("video.is-shown"), 0, 0, 120, 120);
    sample();
  }).observe(screen, { subtree: true, attributeFilter: ["class"] });
  screen.querySelectorAll("video").forEach(watch);
}"""


def iso(seconds):
    return (START + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def expect_picture(page, clip, frame, screen=0):
    shown = page.locator(".screen").nth(screen)
    expect(shown).to_have_attribute("data-clip", str(clip))
    expect(shown).to_have_attribute("data-frame", str(frame))


def view_of(page):
    """In seconds from START."""
    return [
        float(page.locator("#timeline").get_attribute(f"data-{edge}")) - START.timestamp() for edge in ("start", "end")
    ]


def point_at(page, seconds, height=0.6):
    (start, end), lane = view_of(page), page.locator(".lane").first.bounding_box()
    return lane["x"] + lane["width"] * (seconds - start) / (end - start), lane["y"] + lane["height"] * height


def go_to(page, text):
    press(page, "/")
    page.get_by_label("Go to a time").fill(text)
    press(page, "Enter")


def test_it_plays_across_files_with_the_right_box_on_the_right_frame(stack, page, tmp_path):
    """The square is somewhere else in each frame, and in each file's frame of one number."""
    camera, ids = stack.make_camera("Across files"), []
    for number in range(FILES):
        pictures = [square_in(FRAMES * number + frame) for frame in range(FRAMES)]
        second = number + 30 * (number == FILES - 1)  # the last comes after a gap
        ids.append(
            stack.upload(camera, clips.encode(tmp_path / f"2025-06-20_10-00-{second:02}.mp4", pictures, rate=RATE))
        )
    for each in ids:
        stack.wait_for(f"clips/{each}/", status="done", playback="ready")
    stack.wait_until(lambda: not stack.get("jobs/", camera=camera, status="queued")["results"])
    stack.shell(f"from tests.browser.squares import box_the_squares; box_the_squares({camera})")

    page.goto(f"/cameras/{camera}/?at=2025-06-20T10:00:00.9")
    expect_picture(page, ids[0], 9)
    for key, number, frame in ("ArrowRight", 1, 0), ("ArrowRight", 1, 1), (",", 1, 0), (",", 0, 9), ("Home", 0, 0):
        press(page, key)
        expect_picture(page, ids[number], frame)

    page.evaluate(WATCH_FRAMES)
    press(page, "Space")
    expect_picture(page, ids[-1], FRAMES - 1)
    expect(page.locator(".play")).not_to_have_class(re.compile("is-playing"))
    samples = [each for each in page.evaluate("samples") if each[1] is not None]  # a busy machine may be late with one
    assert all(brightness > 200 for _, _, brightness in samples), samples
    order = [FRAMES * ids.index(each) + frame for each, frame, _ in samples]
    assert order == sorted(order) and {each // FRAMES for each in order} == set(range(FILES)), order
    expect(page.locator("[data-field=time]")).to_contain_text("10:00:33.9")


@pytest.fixture(scope="module")
def scenes(stack, tmp_path_factory):
    """The gate has 20 s clips at 0, 20 and 3,600 s and an undated one, and the yard one at 10 s."""
    video = clips.numbered(tmp_path_factory.mktemp("timeline") / "video.mp4", frames=200)
    alarms = [(), [(100, 120, 0.9, "cyclist")], [(50, 60, 0.8, "van")], ()]
    staged = stage(stack, video, gate=[clip(*each, frames=200) for each in alarms], yard=[clip(frames=200)])
    for scene, starts in (staged["gate"], (0, 20, 3600)), (staged["yard"], (10,)):
        stack.api.patch(f"cameras/{scene.camera}/", json={"time_zone": "Europe/Berlin"}).raise_for_status()
        for each, seconds in zip(scene.clips, starts, strict=False):
            stack.api.patch(f"clips/{each}/", json={"recorded_at": iso(seconds)}).raise_for_status()
    return staged


def test_finding_a_moment_and_giving_a_verdict(stack, page, scenes):
    gate = scenes["gate"]
    page.goto(f"/cameras/{gate.camera}/?at={iso(2)}&span=100")
    expect_picture(page, gate.clips[0], 20)
    expect(page.locator("#undated")).to_have_text("1 clip of unknown time is not shown")
    expect(page.locator(".legend [data-part=judged]")).to_have_text("Judged 40 s")

    page.mouse.move(*point_at(page, 12))
    expect(page.locator(".timeline-hover img")).to_be_visible()
    page.mouse.click(*point_at(page, 45))
    expect(page.locator(".screen h2")).to_have_text("No footage")
    go_to(page, "2:59:35")
    expect(page.get_by_role("alert").filter(has_text="came twice")).to_be_visible()
    page.get_by_role("button", name="Second:").click()
    expect_picture(page, gate.clips[2], 50)
    go_to(page, "30 March 2025 02:30")
    expect(page.locator(".go-to-answer")).to_contain_text("the clocks went forward")
    press(page, "Escape")
    page.go_back()
    expect(page.locator(".screen h2")).to_have_text("No footage")
    page.go_back()
    expect_picture(page, gate.clips[0], 20)

    press(page, "j")
    expect_picture(page, gate.clips[1], 70)
    expect(page.locator(".current-incident")).to_contain_text("A cyclist")
    assert_accessible(page)
    press(page, "n")
    page.keyboard.type("The postman")
    press(page, "Enter", "c")
    gate.wait_for("verdict", ["confirmed", None])
    assert gate.segments()[0]["note"] == "The postman"
    expect(page.locator(".lane .confirmed")).to_have_attribute("d", re.compile("M"))
    press(page, "u")
    gate.wait_for("verdict", [None, None])

    page.keyboard.down("Shift")
    page.mouse.move(*point_at(page, 15))
    page.mouse.down()
    page.mouse.move(*point_at(page, 25))
    page.mouse.up()
    page.keyboard.up("Shift")
    export = page.locator("#stretch [data-evidence]").first
    chosen = [datetime.fromisoformat(export.get_attribute(f"data-{edge}")) - START for edge in ("after", "before")]
    assert [each.total_seconds() for each in chosen] == pytest.approx([15, 25], abs=0.3)
    press(page, "Escape", "0")
    assert np.diff(view_of(page)) > 3620
    page.mouse.wheel(0, -300)
    page.wait_for_function("() => timeline.dataset.end - timeline.dataset.start < 2000")

    stack.api.patch(f"clips/{gate.clips[3]}/", json={"recorded_at": iso(40)}).raise_for_status()
    expect(page.locator("#undated")).to_be_hidden()
    go_to(page, iso(41))
    expect_picture(page, gate.clips[3], 10)


def test_stacked_cameras_play_together_on_a_phone(stack, open_page, scenes):
    gate, yard = scenes["gate"], scenes["yard"]
    page = open_page(stack, stack.admin, viewport={"width": 390, "height": 800}, has_touch=True)
    page.goto(f"/cameras/{yard.camera}/?at={iso(9.5)}&span=60")
    page.get_by_role("button", name="Cameras").tap()
    page.locator(f"#stack-menu [value='{gate.camera}']").check()
    press(page, "Escape")
    expect_picture(page, gate.clips[0], 95, screen=1)
    expect(page.locator(".screen h2").first).to_have_text("No footage")
    page.locator(".play").tap()
    page.wait_for_function("() => document.querySelector('.screen').dataset.frame >= 3")
    go_to(page, iso(16))
    page.wait_for_function("() => document.querySelector('.screen').dataset.frame >= 63")
    page.locator(".play").tap()
    page.wait_for_function(
        """() => {
          const [yard, gate] = [...document.querySelectorAll('.screen')].map((screen) => Number(screen.dataset.frame));
          return (yard + 100) % 200 === gate;
        }"""
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.locator(".lanes").scroll_into_view_if_needed()
    (x, y), touch = point_at(page, 10), page.context.new_cdp_session(page)
    for kind, reach in ("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", None):
        fingers = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1)] if reach else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_function("() => Math.abs(timeline.dataset.end - timeline.dataset.start - 30) < 1")
    page.reload()
    expect(page.locator(".lane")).to_have_count(2)


def test_stacking_a_camera_with_later_footage_keeps_the_view_while_news_comes_in(stack, page, scenes):
    gate, yard = scenes["gate"], scenes["yard"]
    page.goto(f"/cameras/{yard.camera}/?at={iso(9.5)}&span=60")
    expect(page.locator("#timeline")).to_have_attribute("data-painted", "")
    held = []
    page.route(f"**/cameras/{yard.camera}/timeline/?*", lambda route: held.append(route))

    def await_reload():
        stack.api.patch(f"cameras/{yard.camera}/", json={"name": uuid.uuid4().hex}).raise_for_status()
        stack.wait_until(lambda: page.wait_for_timeout(10) or held)

    await_reload()
    page.get_by_role("button", name="Cameras").click()
    with page.expect_response(f"**/cameras/{gate.camera}/timeline/?*"):
        page.locator(f"#stack-menu [value='{gate.camera}']").check()
    expect_picture(page, gate.clips[0], 95, screen=1)
    held.pop().continue_()
    await_reload()  # it waits for the one before to be taken in
    assert view_of(page) == pytest.approx([-20.5, 39.5])
    page.unroute_all(behavior="ignoreErrors")


def test_the_timeline_appears_with_the_first_dated_clip_and_grows_with_the_next(stack, page, tmp_path):
    camera = stack.make_camera("Growing")
    page.goto(f"/cameras/{camera}/")
    zone = page.locator(".drop-zone[data-purpose=review]")
    drop(page, zone, clips.numbered(tmp_path / "2025-10-26_00-59-30.mp4", frames=10))
    expect(page.locator(".screen")).to_have_attribute("data-state", "video", timeout=60_000)
    expect(zone).to_be_hidden()
    page.get_by_role("button", name="Add footage").click()
    drop(page, zone, clips.numbered(tmp_path / "2025-10-26_01-09-30.mp4", frames=10, first=10))
    page.wait_for_function("(end) => timeline.dataset.end > end", arg=START.timestamp() + 600)
    assert view_of(page)[0] <= 0


READ_TIMES = """async ([texts, shown]) => {
  const base = document.querySelector("script[src$='recording/page.js']").src;
  const [{ typedMoments }, { WallClock }, { ticksOf }] = await Promise.all(
    ["typed-time.js", "../wall-clock.js", "ruler.js"].map((name) => import(new URL(name, base))));
  const clock = new WallClock("Europe/Berlin");
  const read = (text) => {
    try {
      return new Date(typedMoments(text, clock, shown)[0] * 1000).toISOString().slice(0, 21);
    } catch {
      return null;
    }
  };
  const labels = (at) => ticksOf(clock, at - 7000, at + 7000, 400).map(({ label }) => label.replace(/\\s/g, " "));
  return [texts.map(read), labels(shown), labels(Date.UTC(2025, 2, 30, 1) / 1000 - 30)];
}"""
TYPED = {
    "14:32": "2025-10-26T13:32:00.0",
    "1432": "2025-10-26T13:32:00.0",
    "12:05:01.5 AM": "2025-10-25T22:05:01.5",
    "friday 8pm": "2025-10-24T18:00:00.0",
    "20 Jun 14:32": "2025-06-20T12:32:00.0",
    "Jun 20th, 2024, 2:32:05 PM": "2024-06-20T12:32:05.0",
    "2025-06-20T14:32": "2025-06-20T12:32:00.0",
    "2025-06-20": "2025-06-19T22:00:00.0",
    "2025-06-20T14:32:00 05:30": "2025-06-20T09:02:00.0",
    "2025-06-20 14:32-04:00": "2025-06-20T18:32:00.0",
    "20.6.2025 14:32": "2025-06-20T12:32:00.0",
    **dict.fromkeys(["3/4/2025 10:00", "31 June", "25:00", "14:61", "", "lunch", "0001-01-01 10:00"]),
}


def test_typed_times_and_the_ruler_follow_the_cameras_clock(page, scenes):
    page.goto(f"/cameras/{scenes['yard'].camera}/")
    read, autumn, spring = page.evaluate(READ_TIMES, [list(TYPED), START.timestamp()])
    assert dict(zip(TYPED, read, strict=True)) == TYPED
    assert autumn == ["2:00 AM GMT+2", "2:00 AM GMT+1", "3:00 AM"]
    assert spring == ["1:00 AM", "3:00 AM", "4:00 AM"]

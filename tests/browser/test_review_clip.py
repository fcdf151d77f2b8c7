"""The clip page, in Chromium, on the real stack."""

import re
from itertools import pairwise

import av
import pytest
from playwright.sync_api import expect

from tests.browser.axe import assert_accessible
from tests.browser.reviewing import (
    FRAMES,
    clip,
    decide,
    expect_current,
    expect_frame,
    point_on_timeline,
    stage,
    view_of,
)
from tests.clips import numbered

TWO = [clip((50, 90, 0.9, "cyclist"), (200, 230, 0.7, "van"))]
DAY_FRAMES, PEAK_FRAME = 24 * 3600 * 10, 500_001
DAY = [clip((PEAK_FRAME, PEAK_FRAME, 0.97, "van"), frames=DAY_FRAMES, row={"playback": "pending"})]
STATES = {
    "This result is provisional": clip(result={"provisional": True}, row={"reading_notes": ["3 frames were lost."]}),
    "not the camera’s usual view": clip(result={"judgement": "wrong_view"}),
    "Too short to judge": clip(result={"judgement": "too_short"}),
    "Too small to judge": clip(result={"judgement": "too_small"}),
    "The file is cut short": clip(row={"judgement": "partial", "caveat": "The file is cut short"}),
    "The camera learns from this clip": clip(row={"purpose": "normal"}),
    "The encoder gave up.": clip(row={"playback": "failed", "playback_notes": ["The encoder gave up."]}),
}
# They hang Chromium only now and then, so the overlap itself fails the test.
NO_OVERLAPPING_SEEKS = """
const real = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
Object.defineProperty(HTMLMediaElement.prototype, "currentTime", {
  ...real,
  set(time) {
    if (this.seeking) console.error("A seek began during another.");
    real.set.call(this, time);
  },
});
"""


@pytest.fixture(scope="module")
def scenes(stack, tmp_path_factory):
    video = numbered(tmp_path_factory.mktemp("clip") / "clip.mp4", frames=FRAMES)
    two = dict.fromkeys(["watch", "verdict", "edges", "missed", "viewer"], TWO)
    return stage(stack, video, **two, day=DAY, states=list(STATES.values()))


def drag(page, start, end):
    page.mouse.move(*point_on_timeline(page, start))
    page.mouse.down()
    page.mouse.move(*point_on_timeline(page, end), steps=3)
    page.mouse.up()


def test_seeking_stepping_and_links_land_on_the_frame(page, scenes):
    scene = scenes["watch"]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.add_init_script(NO_OVERLAPPING_SEEKS)
    page.goto(scene.clip_url)
    expect_frame(page, 70)  # the first waiting segment's peak
    expect(page.locator("rect.box")).to_have_attribute("x", "20")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    page.mouse.click(*point_on_timeline(page, 21.05))
    expect_frame(page, 210)
    expect_current(page, "A van")
    expect(page.locator(".timeline-hover")).to_contain_text("0:21")

    for key in [",", *["ArrowLeft"] * 11, "ArrowRight"]:  # over the end of the overlay's chunk
        page.keyboard.press(key)
    expect_frame(page, 199)
    expect(page.locator("rect.box")).to_have_count(0)
    page.keyboard.press(".")
    expect_frame(page, 200)
    page.keyboard.press("b")
    expect(page.locator("rect.box")).to_have_count(0)

    page.keyboard.press("y")
    expect(page.locator("#toasts")).to_contain_text("copied")
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    expect_frame(page, 200)
    expect_current(page, "A van")

    page.mouse.move(*point_on_timeline(page, 40))
    expect(page.locator(".timeline-hover img")).to_be_visible()
    page.keyboard.press("v")
    for view in ("enhanced", "difference"):
        expect(page.locator(f"img[data-view={view}]")).to_be_visible()
        expect(page.locator(f"img[data-view={view}]")).to_have_attribute("src", re.compile(r"time=20\.0000"))
    assert_accessible(page)

    with page.expect_download() as download:
        page.keyboard.press("e")
    with av.open(str(download.value.path())) as exported:
        assert sum(1 for _ in exported.decode(video=0)) == 100 + 31 + 100  # ten seconds before and after


def test_a_verdict_keeps_its_note_who_and_when(page, scenes):
    scene = scenes["verdict"]
    page.goto(scene.clip_url)
    expect_current(page, "A cyclist")
    page.get_by_label("Note").fill("Rode through the gate")
    page.get_by_role("button", name="Confirm", exact=True).click()
    expect_current(page, "A van")
    scene.wait_for("verdict", ["confirmed", None])

    page.get_by_role("button", name="A cyclist").click()
    page.reload()
    expect(page.locator("#inspector .standing")).to_contain_text(re.compile(r"Confirmed\s+by admin, .*\d:\d\d"))
    expect(page.get_by_label("Note")).to_have_value("Rode through the gate")
    page.get_by_label("Note").fill("Rode through, twice")
    page.get_by_role("button", name="A van").click()
    scene.wait_for("note", ["Rode through, twice", ""])


def test_edges_move_by_pointer_and_by_key(page, scenes):
    scene = scenes["edges"]
    page.goto(scene.clip_url + "?t=6")
    expect_frame(page, 60)
    expect_current(page, "A cyclist")
    page.keyboard.press("i")
    scene.wait_for("first_frame", [60, 200])
    drag(page, 9.1, 12.05)
    scene.wait_for("last_frame", [120, 230])
    expect_frame(page, 120)
    page.keyboard.press("ArrowLeft")
    expect_frame(page, 119)
    page.keyboard.press("o")
    expect(page.locator("#inspector")).to_contain_text("0:06.0 – 0:12.0")

    for _ in range(3):
        page.keyboard.press("u")
    scene.wait_for("first_frame", [50, 200])
    scene.wait_for("last_frame", [90, 230])


def test_a_missed_incident_is_marked_by_key_and_by_pointer(page, scenes):
    scene = scenes["missed"]
    page.goto(scene.clip_url + "?t=30")
    expect_frame(page, 300)
    page.keyboard.press("m")
    expect(page.locator("#marking-hint")).to_be_visible()
    page.keyboard.press("Shift+ArrowRight")
    expect_frame(page, 330)
    page.keyboard.press("m")
    expect_current(page, "Marked by a reviewer")

    page.keyboard.down("Shift")
    drag(page, 45.05, 40.05)
    page.keyboard.up("Shift")
    scene.wait_for("first_frame", [50, 200, 300, 400], ordering="start")
    scene.wait_for("last_frame", [90, 230, 330, 450], ordering="start")
    expect(page.locator("#inspector")).to_contain_text("0:40.0")
    decide(page, "r")
    scene.wait_for("origin", ["detected", "detected", "manual"], ordering="start")


def test_a_peak_of_one_frame_shows_at_every_zoom_of_a_day(page, scenes):
    page.goto(scenes["day"].clip_url)
    expect(page.get_by_role("heading", name="Preparing the video")).to_be_visible()
    expect_current(page, "A van")
    # Only the curve is red, and only where it is over the threshold.
    shows_peak = """() => {
        const canvas = document.querySelector("#timeline canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height / 4);
        return data.some((red, at) => at % 4 === 0 && red > 180 && data[at + 1] < 90 && data[at + 3] > 100);
    }"""
    spans = []
    while not spans or spans[-1] > 1:
        page.wait_for_function(shows_peak)
        start, end = view_of(page)
        spans.append(end - start)
        for _ in range(3):
            page.keyboard.press("+")
    assert spans[0] == 24 * 3600
    assert all(wider > narrower for wider, narrower in pairwise(spans))
    assert start < PEAK_FRAME / 10 < end


def test_a_viewer_watches_but_cannot_judge(open_page, scenes, stack):
    scene = scenes["viewer"]
    page = open_page(
        stack, stack.make_user("onlooker", {scene.camera: "viewer"}), viewport={"width": 390, "height": 800}
    )
    page.goto(scene.clip_url)
    expect_frame(page, 70)
    expect(page.get_by_text("Verdicts need the reviewer role")).to_be_visible()
    expect(page.get_by_role("button", name="False alarm")).to_have_count(0)
    for key in ("f", "m", "i", "ArrowRight"):
        page.keyboard.press(key)
    expect_frame(page, 71)
    expect_current(page, "A cyclist")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert_accessible(page)


def test_a_clip_says_what_its_result_is_worth(page, scenes):
    for text, pk in zip(STATES, scenes["states"].clips, strict=True):
        page.goto(f"/clips/{pk}/")
        expect(page.get_by_text(text).filter(visible=True)).to_have_count(1)
        if "encoder" not in text:
            expect(page.locator("#segments .empty:visible")).not_to_contain_text(re.compile("Loading|Nothing unusual"))
        if "view" in text or "to judge" in text:
            expect(page.get_by_text("This clip could not be judged")).to_be_visible()
        if "provisional" in text:
            page.get_by_role("button", name="1 note").click()
            expect(page.get_by_text("3 frames were lost.")).to_be_visible()
            assert_accessible(page)


def test_a_failed_clip_gives_its_cause_and_can_be_tried_again(page, scenes, stack, tmp_path):
    (tmp_path / "minutes.mp4").write_text("These are the minutes of a meeting.")
    pk = stack.upload(scenes["states"].camera, tmp_path / "minutes.mp4")
    page.goto(f"/clips/{pk}/")
    cause = stack.finished_clip(pk)["error"]
    expect(page.locator("[data-when=failed]")).to_contain_text(cause)
    assert_accessible(page)
    with page.expect_response("**/retry/") as retry:
        page.get_by_role("button", name="Try again").click()
    assert retry.value.ok

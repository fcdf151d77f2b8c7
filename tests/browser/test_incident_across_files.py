"""An incident that lies in several files, in the queue in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.browser.axe import assert_accessible
from tests.browser.reviewing import clip, decide, expect_current, press, stage
from tests.clips import numbered

FRAMES = 20
ALARMS = {0: [], 2: [], 4: [(10, 19, 0.7, "van")], 6: [(0, 19, 0.9, "van")], 8: [(0, 4, 0.8, "van")]}
FILES = [clip(*ALARMS[at], name=f"{at}.mp4", frames=FRAMES, start=f"2025-06-20T10:00:0{at}Z") for at in (6, 0, 8, 2, 4)]
NOTE_FILES = """() => {
  window.played = [];
  setInterval(() => {
    const video = document.querySelector("#player video.is-shown");
    const clip = Number(video.getAttribute("src")?.split("/").at(-3));
    if (clip && clip !== played.at(-1)) played.push(clip);
  }, 20);
}"""
SIGHT = """
from analysis.models import Camera
from ml.video.stills import to_jpeg
from tests.incidents import event, sight
import numpy as np
picture = to_jpeg(np.full((64, 96, 3), 99, np.uint8))
print(sight(Camera.objects.get(pk={}), event(60, 61, "person_down"), picture=picture).pk)
"""


@pytest.fixture(scope="module")
def scene(stack, tmp_path_factory):
    return stage(stack, numbered(tmp_path_factory.mktemp("files") / "clip.mp4", frames=FRAMES), files=FILES)["files"]


def test_it_is_one_row_that_plays_from_before_it_across_its_files_and_takes_one_verdict(page, scene):
    in_order = [scene.clips[place] for place in (1, 3, 4, 0, 2)]
    page.goto("/queue/?kind=crowd")
    page.evaluate(NOTE_FILES)
    page.get_by_label("Camera", exact=True).select_option(str(scene.camera))
    page.get_by_label("Reason").select_option("")
    expect(page.locator(".segment-row")).to_have_count(1)
    expect(page.locator("#inspector")).to_contain_text("3.5 s, in 3 files")
    page.wait_for_function("() => played.length >= 5")
    assert page.evaluate("played")[:5] == [*in_order[1:], in_order[1]]
    assert_accessible(page)
    decide(page, "f")
    scene.wait_for("verdict", ["false_alarm"] * 3)
    press(page, "u")
    scene.wait_for("verdict", [None] * 3)

    page.goto(f"/clips/{in_order[4]}/")
    expect(page.locator("#inspector")).to_contain_text("0:00.0 – 0:00.5")
    page.get_by_role("link", name="in 3 files").click()
    expect(page.locator("#segments h2")).to_contain_text("1 incident")
    expect_current(page, "A van")


def test_the_link_of_a_live_alert_shows_its_picture_and_takes_a_verdict(page, scene, stack):
    incident = int(stack.shell(SIGHT.format(scene.camera)).split()[-1])
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(f"/incidents/{incident}/")
    expect(page.locator("#sighting")).to_have_js_property("naturalWidth", 96)
    assert_accessible(page)
    decide(page, "c")
    stack.wait_for(f"incidents/{incident}/", verdict="confirmed")

"""The search page in each role, on a drawn yard that the real workers index."""

import json
import re

import pytest
from playwright.sync_api import expect

from ml.appearance import text_weights
from tests.browser.axe import assert_accessible
from tests.ml.yard import MIDDLE, PACE, WIDTH, parking, walking, yard
from tests.stack import Stack

STAGE = """
import json, uuid
from datetime import timedelta
from pathlib import Path
from analysis.models import Camera
from tests.searching import NOON, read_clip
camera = Camera.objects.create(name=f"<b>Yard</b> {{uuid.uuid4().hex[:6]}}")
clips = [read_clip(camera, Path(path), at=NOON + timedelta(seconds=at)).pk for path, at in {videos!r}]
print(json.dumps([camera.pk, clips]))
"""
# Where the box's middle is, in the footage's pixels, with the clip and time on show.
BOX_ON_SHOW = """(width) => {
    const video = document.querySelector("#player video:not([hidden])");
    const box = document.querySelector("#player .search-box");
    const x = ((parseFloat(box.style.left) + parseFloat(box.style.width) / 2) * width) / 100;
    return !box.hidden && !video.seeking && { x, clip: +video.dataset.clip, time: video.currentTime };
}"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """The shared one indexes nothing."""
    with Stack(tmp_path_factory.mktemp("indexed") / "data") as running:
        yield running


@pytest.fixture(scope="module")
def scene(stack, tmp_path_factory):
    """A walker in two files, and a van an hour later."""
    text_weights.fetch()
    folder = tmp_path_factory.mktemp("yard")
    figures = {0: walking(3), 3: walking(0), 3600: parking(3)}
    videos = [(str(yard(folder / f"{at}.mp4", 3, figure)), at) for at, figure in figures.items()]
    return json.loads(stack.shell(STAGE.format(videos=videos)))


def test_a_reviewer_finds_plays_and_marks_a_passer_by_and_a_viewer_only_looks(stack, scene, open_page):
    camera, clips = scene
    page = open_page(stack, stack.make_user("search-reviewer", {camera: "reviewer"}))
    page.goto("/")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Search").click()
    results = page.locator("#fitting .search-open")
    expect(results).to_have_text([re.compile("Vehicle"), re.compile("Person.*<b>Yard</b>")], timeout=150_000)
    expect(page.locator("#notices")).to_be_hidden()
    assert_accessible(page)

    words = page.get_by_role("searchbox")
    words.fill("an elephant")
    words.press("Enter")
    expect(page.get_by_role("heading", name="Nothing fits well")).to_be_visible(timeout=30_000)
    expect(page.locator("#nearest .search-open")).to_have_count(2)
    words.fill("a person in a red shirt")
    words.press("Enter")
    expect(results).to_have_text([re.compile("Person")], timeout=30_000)

    results.first.dblclick()
    player = page.locator("#player")
    for number in 1, 0:  # it goes on into the next file, and round again
        wanted = f"(width) => {{ const it = ({BOX_ON_SHOW})(width); return it.clip === {clips[number]} && it; }}"
        shown = page.wait_for_function(wanted, arg=WIDTH, timeout=60_000).json_value()
        assert shown["x"] == pytest.approx(MIDDLE + PACE * (shown["time"] + 3 * number - 3), abs=40)
    player.get_by_role("button", name="Pause").click()
    assert_accessible(page)
    player.get_by_role("button", name="Mark as an incident").dblclick()
    expect(player.get_by_role("link", name="Open the incident")).to_be_focused(timeout=30_000)
    assert [each["verdict"] for each in stack.get("incidents/", camera=camera)["results"]] == ["confirmed"]
    page.keyboard.press("Escape")
    expect(results.first).to_be_focused()
    expect(results.first).to_contain_text("Incident")

    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Draw an area").click()
    picture = page.get_by_role("application", name="Area")
    picture.drag_to(picture, source_position={"x": 560, "y": 200}, target_position={"x": 750, "y": 380})
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(results).to_have_text([re.compile("Person")])
    page.reload()
    expect(results).to_have_text([re.compile("Person")])
    page.go_back()
    expect(results).to_have_count(2)
    page.get_by_label("From").fill("2024-03-05T12:30")
    expect(results).to_have_text([re.compile("Vehicle")])

    phone = open_page(
        stack, stack.make_user("search-viewer", {camera: "viewer"}), viewport={"width": 375, "height": 700}
    )
    phone.goto("/search/?label=vehicle")
    phone.locator(".search-open").click()
    expect(phone.get_by_role("link", name="See on the timeline")).to_be_visible()
    expect(phone.get_by_role("button", name="Mark as an incident")).to_be_hidden()
    phone.locator("#player").get_by_role("button", name="More like this").click()
    expect(phone.get_by_role("heading", name="Nothing that moved matches")).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") == 375
    assert_accessible(phone)

    admin = open_page(stack, stack.admin)
    admin.goto(f"/search/?camera={camera}&q=white+van")
    admin.locator("#fitting .search-open").first.click()
    expect(admin.locator("#player-title")).to_contain_text("Vehicle")
    expect(admin.get_by_role("button", name="Mark as an incident")).to_be_visible()

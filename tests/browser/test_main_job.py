"""A newcomer's first hour, on a fresh installation with a real broker and worker."""

import re
import threading
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible
from tests.browser.dropping import drop
from tests.stack import PASSWORD, Stack

CLIP_SECONDS = 60
CYCLIST_AT = 45


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("fresh") / "data") as running:
        yield running


@contextmanager
def slow_motion(worker):
    """Let the worker run only a tenth of the time, so that a short clip lasts long enough to be watched."""
    over = threading.Event()

    def stutter():
        while not over.is_set():
            worker.suspend()
            over.wait(0.18)
            worker.resume()
            time.sleep(0.02)

    thread = threading.Thread(target=stutter)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def scored_so_far(page):
    """Waits for the timeline to start filling in, and returns the second that it has reached."""
    playhead = page.get_by_role("slider", name="Position in the clip")
    expect(playhead).to_have_attribute("aria-valuenow", re.compile("[1-9]"))
    return float(playhead.get_attribute("aria-valuenow"))


def test_upload_learn_score_live_review_and_label(site, open_page, tmp_path):
    normal = [clips.walkway(tmp_path / f"normal {seed}.mp4", seconds=12, seed=seed) for seed in (1, 2, 3)]
    review = clips.walkway(tmp_path / "friday.mp4", seconds=CLIP_SECONDS, seed=9, incidents=[("cyclist", CYCLIST_AT)])
    (worker,) = site.children("scoring")

    # Set the password by the link that the first start prints, and sign in with it.
    page = open_page(site)
    page.goto(site.password_link)
    assert_accessible(page)
    for label in ("New password", "New password confirmation"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Account").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    # 1. Create a camera, drop in normal clips, and watch it learn.
    page.get_by_role("button", name="Add camera").click()
    assert_accessible(page)
    page.get_by_role("dialog").get_by_label("Name").fill("Walkway")
    page.keyboard.press("Enter")
    page.wait_for_url("**/cameras/*/")
    with slow_motion(worker):
        drop(page, page.get_by_role("region", name="Normal footage"), *normal)
        expect(page.get_by_role("heading", name="3 clips uploaded")).to_be_visible()
        expect(page.get_by_role("progressbar", name="Learning what is normal")).to_be_visible()
    expect(page.locator("#camera-header")).to_contain_text("Ready")

    # 2. Upload a clip to review, and watch scores and annotated frames arrive. A reload loses nothing.
    with slow_motion(worker):
        drop(page, page.get_by_role("region", name="Clips to review"), review)
        expect(page.get_by_role("heading", name="1 clip uploaded")).to_be_visible()
        page.get_by_role("link", name="friday.mp4").click()
        live_frame = page.get_by_alt_text("The frame being scored")
        expect(live_frame).to_have_js_property("naturalWidth", clips.WALKWAY_SIZE[0])
        reached = scored_so_far(page)
        assert reached < CLIP_SECONDS - 1
        page.reload()
        assert scored_so_far(page) >= reached

    # 3. Review: the list has the cyclist with a thumbnail, the picture has its box, and the timeline seeks.
    expect(page.locator(".segment-row").first).to_be_visible()
    incident = site.get("segments/", ordering="-peak")["results"][0]
    assert incident["start"] < CYCLIST_AT < incident["end"]
    timeline = page.locator("#timeline .u-over")
    width = timeline.bounding_box()["width"]
    timeline.click(position={"x": width * 10 / CLIP_SECONDS, "y": 20})
    page.wait_for_function("() => Math.abs(document.querySelector('video.is-shown').currentTime - 10) < 0.5")
    listed = page.locator(f".segment-row[data-incident='{incident['incident']}']")
    listed.get_by_role("button").click()
    expect(listed.locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".overlay .box").first).to_be_visible()

    # 4. Give a verdict with a note. Who and when are kept.
    page.get_by_label("Note", exact=True).fill("Cycling on the footpath")
    page.locator("#inspector [data-command=confirm]").click()
    judged = site.wait_for(f"segments/{incident['id']}/", verdict="confirmed")
    assert (judged["note"], judged["verdict_by"]) == ("Cycling on the footpath", "admin") and judged["verdict_at"]
    page.goto(f"/clips/{incident['clip']}/?segment={incident['id']}")
    expect(page.locator("#inspector")).to_contain_text("Cycling on the footpath")
    expect(page.locator("#inspector .standing")).to_contain_text("admin")

    page.get_by_role("link", name="Walkway").click()
    expect(page.locator(".clip")).to_contain_text("1 confirmed")
    page.goto("about:blank")
    site.api.delete(f"cameras/{incident['camera']}/").raise_for_status()


def test_a_drop_on_an_empty_dashboard_makes_the_first_camera(site, open_page, tmp_path):
    (tmp_path / "North gate").mkdir()
    clips.numbered(tmp_path / "North gate/a.mp4", frames=10)
    page = open_page(site, site.admin)
    page.goto("/")
    drop(page, page.get_by_role("region", name="Drop in your footage"), tmp_path / "North gate")
    page.wait_for_url("**/cameras/*/")
    expect(page.get_by_role("heading", name="North gate")).to_be_visible()
    expect(page.locator(".clip")).to_contain_text("a.mp4")
    page.goto("about:blank")
    site.api.delete(f"cameras/{site.get('cameras/')['results'][0]['id']}/").raise_for_status()


def test_an_empty_dashboard_offers_a_demo_that_finds_something(site, open_page):
    page = open_page(site, site.admin)
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("button", name="Try the demo").click()
    expect(page.locator("#camera-header")).to_contain_text("Synthetic footage")
    expect(page.get_by_role("link", name=re.compile(r"Review \d+ incidents"))).to_be_visible(timeout=200_000)
    tour, home = page.get_by_role("navigation", name="Things to try"), page.url
    expect(page.locator("#recording")).to_be_visible()
    assert_accessible(page)
    for link, place, words in [
        ("Search for vehicles", "#fitting", "vehicle"),
        ("See the summary", "#headline", "still to review"),
        ("Watch it on the timeline", "#incidents", "cyclist"),
        (re.compile("Review .*cyclist"), "#inspector", "in 2 files"),
    ]:
        page.goto(home)
        tour.get_by_role("link", name=link).click()
        expect(page.locator(place)).to_contain_text(words, ignore_case=True)

    page.get_by_role("navigation", name="Main").get_by_role("link", name="Cameras").click()
    expect(page.locator(".camera-card")).to_contain_text("to review")
    expect(page.locator(".camera-card img")).not_to_have_js_property("naturalWidth", 0)
    assert_accessible(page)

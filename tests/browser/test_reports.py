"""The summary, its reel and its schedule, and exports of evidence from each page that offers them."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible
from tests.receivers import receiving

STAGE = """
import json, uuid
from pathlib import Path
from analysis.models import Camera
from tests.footage import dated_clip

camera = Camera.objects.create(name=f"<i>Ворота</i> {{uuid.uuid4().hex[:6]}}", time_zone="Europe/Berlin")
for start, alarms, kind in [(0, [(1.5, 2)], "speed"), (2, [(0, 0.5)], "speed"), (60, [(0.5, 1)], "person_down")]:
    clip = dated_clip(camera, start, 2, *alarms, kind=kind, video=Path({folder!r}, f"{{start}}.mp4"))
    camera.clips.filter(pk=clip.pk).update(playback="ready", playback_key=clip.original_key)
print(json.dumps([camera.pk, clip.pk, clip.segments.get().incident_id]))
"""
PERIOD = "after=2026-03-07T10:00&before=2026-03-07T10:02"


@pytest.fixture(scope="module")
def scene(stack, tmp_path_factory):
    """A cyclist across two files, a gap, and a person down. Gives the camera, and the latter's clip and incident."""
    folder = tmp_path_factory.mktemp("reports")
    for start in (0, 2, 60):
        clips.numbered(folder / f"{start}.mp4", frames=20, first=10 * start)
    return json.loads(stack.shell(STAGE.format(folder=str(folder))))


@pytest.fixture(scope="module")
def member(stack):
    return stack.make_user("reads-summaries")


def downloaded(page, press):
    with page.expect_download(timeout=90_000) as download:
        press()
    with zipfile.ZipFile(download.value.path()) as archive:
        names = archive.namelist()
    page.locator(".export-card").get_by_role("button", name="Close").click()
    return download.value.suggested_filename, names


@pytest.mark.parametrize("role", ["viewer", "reviewer", "admin"])
def test_each_role_reads_the_summary_and_exports_from_it(stack, open_page, scene, member, role):
    stack.api.post("grants/", json={"camera": scene[0], "username": member.name, "role": role}).raise_for_status()
    page = open_page(stack, member)
    page.goto("/")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Summary").click()
    expect(page.locator("#headline")).to_have_text("There is no footage of this period")
    page.get_by_role("link", name="Show the latest day with footage").click()
    expect(page.locator("#headline")).to_have_text("Person down. 2 incidents, 2 still to review")
    expect(page.locator(".outcome")).to_contain_text(re.compile(r"<i>Ворота</i> \w+: 23 h 59 min without footage"))
    expect(page.locator(".incident-card h3")).to_have_text(["Person down", "Unusual speed"])
    expect(page.locator(".incident-card img").first).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_role("button", name="Send on a schedule")).to_have_count(0)

    before = len(member.api.get("evidence/").json()["results"])
    button = page.locator(".incident-card").nth(0 if role == "viewer" else 1)
    button = button.get_by_role("button", name="Blurred copy" if role == "admin" else "Evidence")
    with page.expect_download(timeout=90_000) as download:
        button.dblclick()
    names = zipfile.ZipFile(download.value.path()).namelist()
    assert "SHA256SUMS" in names and ("video.mp4" in names) == (role != "admin")
    assert len(member.api.get("evidence/").json()["results"]) == before + 1
    expect(page.locator(".exports")).to_contain_text("_i_Ворота__i_")
    assert_accessible(page)


def test_the_reel_plays_every_incident_in_turn_on_a_phone(stack, open_page, scene):
    page = open_page(stack, stack.admin, viewport={"width": 390, "height": 800})
    page.goto(f"/summary/?camera={scene[0]}&{PERIOD}")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.evaluate("""() => {
        window.played = [];
        const screen = document.querySelector(".reel-screen");
        const note = ({ dataset: { clip } }) => clip && clip !== played.at(-1) && played.push(clip);
        new MutationObserver(() => note(screen)).observe(screen, { attributes: true });
    }""")
    page.get_by_role("button", name="Play as one reel").click()
    reel = page.get_by_role("dialog")
    expect(reel.get_by_role("button", name="Play again")).to_be_visible()
    assert page.evaluate("played") == [str(scene[1] + step) for step in (0, -2, -1)]
    expect(reel).to_contain_text("2 of 2")
    assert_accessible(page)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Escape")
    page.wait_for_function("() => [...document.querySelectorAll('video')].every((video) => video.paused)")


def test_an_administrator_chooses_a_period_and_schedules_the_summary(stack, page, scene):
    page.goto(f"/summary/?camera={scene[0]}")
    page.get_by_label("From", exact=True).fill("2026-03-07T10:01")
    page.get_by_label("to", exact=True).fill("2026-03-07T10:02")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator("#headline")).to_have_text("Person down. 1 incident, 1 still to review")
    with receiving() as receiver:
        body = {"name": "Monday desk", "url": receiver.url, "cameras": [scene[0]], "enabled": False}
        destination = stack.api.post("destinations/", json=body).raise_for_status().json()["id"]
        page.reload()
        page.get_by_role("button", name="Send on a schedule").click()
        page.get_by_label("To", exact=True).select_option(label="Monday desk")
        page.get_by_role("button", name="Add schedule").click()
        expect(page.locator("#schedule-list")).to_contain_text("Mon, Tue, Wed, Thu, Fri at 08:00 (Europe/Berlin)")
        assert_accessible(page)
        page.get_by_role("button", name="Stop sending to Monday desk").click()
        expect(page.locator("#schedule-list")).to_be_hidden()
        stack.api.delete(f"destinations/{destination}/").raise_for_status()


def test_the_queue_the_clip_and_the_timeline_export_with_one_click(stack, page, scene):
    camera, clip, incident = scene
    page.goto(f"/incidents/{incident}/")
    name, names = downloaded(page, page.locator("#inspector").get_by_role("button", name="Evidence").click)
    assert name.endswith("2026-03-07 10.01.00 evidence.zip") and "originals/60.mp4" in names
    page.goto(f"/clips/{clip}/")
    assert (
        "video-blurred.mp4"
        in downloaded(page, page.locator("#inspector").get_by_role("button", name="Blurred copy").click)[1]
    )

    page.goto(f"/cameras/{camera}/?at=2026-03-07T09:00:01Z")
    page.wait_for_function("() => document.querySelector('video.is-shown').readyState > 1")
    page.keyboard.press("i")
    names = downloaded(page, page.locator(".stretch-exports").get_by_role("button", name="Evidence").click)[1]
    assert "originals/0.mp4" in names


def test_an_export_is_followed_from_page_to_page(stack, page, scene):
    page.goto(f"/summary/?camera={scene[0]}&{PERIOD}")
    # This page never hears that it is ready.
    page.route(
        "**/api/v1/evidence/*/", lambda route: "/summary/" in route.request.headers["referer"] or route.continue_()
    )
    page.locator(".incident-card").nth(1).get_by_role("button", name="Evidence").click()
    expect(page.locator(".export-card progress")).to_be_visible()
    assert "originals/2.mp4" in downloaded(page, lambda: page.goto("/"))[1]

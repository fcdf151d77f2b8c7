"""A verdict goes to what is on screen and nowhere else, and overwrites nobody's work without a question."""

import re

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
    press,
    stage,
    withhold_news,
)
from tests.clips import numbered

NEIGHBOURS = [clip((50, 60, 0.9, "cyclist"), (78, 150, 0.7, "van"), (400, 420, 0.6, "runner"))]
APART = [clip((50, 90, 0.9, "cyclist"), (200, 230, 0.8, "van"), (400, 420, 0.7, "runner"), (500, 520, 0.6, "stray"))]
ALIKE = [clip((50, 90, 0.9, "cyclist"), (200, 230, 0.8, "cyclist"), (300, 320, 0.7, "van"), (400, 420, 0.6, "cyclist"))]
CUT_SHORT = {"judgement": "partial", "caveat": "The file is cut short"}


@pytest.fixture(scope="module")
def scenes(stack, tmp_path_factory):
    video = numbered(tmp_path_factory.mktemp("verdicts") / "clip.mp4", frames=FRAMES)
    apart = dict.fromkeys(["blind", "notes", "ticks", "edges", "role", "phone"], APART)
    caveat = [clip((50, 90, 0.9, "cyclist"), row=CUT_SHORT)]
    return stage(stack, video, **apart, playhead=NEIGHBOURS, filtered=ALIKE, quieted=ALIKE, caveat=caveat)


@pytest.fixture(scope="module")
def ann(stack, scenes):
    return stack.make_user("ann", {scene.camera: "reviewer" for scene in scenes.values()})


def give(account, segment, verdict, **more):
    body = {"verdict": verdict, "revision": account.api.get(f"segments/{segment['id']}/").json()["revision"], **more}
    account.api.put(f"segments/{segment['id']}/verdict/", json=body).raise_for_status()


def rows(page):
    return page.locator(".segment-row")


def expect_refusal(page, key, why):
    press(page, key)
    expect(page.locator("#toasts")).to_contain_text(re.compile(f"Nothing was decided.*{why}"))


def test_the_verdict_follows_the_playhead(page, scenes):
    scene = scenes["playhead"]
    page.goto(scene.queue_url)
    expect(page.locator("[data-command=confirm]")).to_be_enabled()
    press(page, "Shift+ArrowRight", "Shift+ArrowRight")
    expect_current(page, "A van")
    decide(page, "c")
    scene.wait_for("verdict", [None, "confirmed", None])

    press(page, "u", "k", "l")  # with repeat off, the cyclist plays on into the van
    expect_current(page, "A cyclist")
    expect_current(page, "A van")
    scene.wait_for("verdict", [None, None, None])

    page.goto(f"{scene.clip_url}?segment={scene.segments()[0]['id']}&t=7.7")
    expect_frame(page, 77)
    expect_current(page, "A cyclist")
    press(page, "ArrowRight")
    expect_frame(page, 78)
    decide(page, "f")
    scene.wait_for("verdict", [None, "false_alarm", None])

    expect_current(page, "A runner")
    press(page, "Space", *["Shift+ArrowRight"] * 3)
    expect(page.locator("[data-command=confirm]")).to_be_disabled()
    expect_refusal(page, "c", "not of the selected incident")
    decide(page, "f")
    scene.wait_for("verdict", [None, "false_alarm", "false_alarm"])


def test_nothing_is_decided_unseen(page, scenes):
    scene = scenes["blind"]
    held = []
    page.route("**/video/", lambda route: held.append(route))
    page.goto(scene.queue_url)
    expect_current(page, "A cyclist")
    expect_refusal(page, "c", "no picture")
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    expect(page.get_by_role("heading", name="The video stopped loading")).to_be_visible()
    expect_refusal(page, "c", "no picture")
    page.unroute("**/video/")
    page.reload()

    expect(page.locator("#player video:not(.is-shown)")).to_have_js_property("currentTime", 17.02)
    page.get_by_role("button", name="False alarm", exact=True).dblclick(delay=100)
    expect_current(page, "A van")
    decide(page, "c")
    scene.wait_for("verdict", ["false_alarm", "confirmed", None, None])
    page.errors.clear()


def test_a_note_outlives_a_reload_and_goes_with_the_ticked_rows(page, scenes):
    scene = scenes["notes"]
    page.goto(scene.queue_url)
    page.get_by_label("Note").fill("The same gang")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("The same gang")
    expect(page.get_by_text("Draft note")).to_be_visible()
    press(page, "x", "j", "x")
    expect(page.get_by_label("Note")).to_have_value("The same gang")
    decide(page, "c")
    scene.wait_for("note", ["The same gang", "The same gang", "", ""])
    rows(page).first.get_by_role("button").click()
    expect(page.get_by_text("Draft note")).to_be_hidden()
    press(page, "u")
    scene.wait_for("verdict", [None] * 4)
    expect(page.get_by_label("Note")).to_have_value("The same gang")


def test_ticked_rows_that_another_has_decided_stay_the_target(page, scenes, ann):
    scene = scenes["ticks"]
    cyclist, van, runner, _ = scene.segments()
    page.goto(scene.queue_url)
    for name in ("van", "runner"):
        page.get_by_label(f"Select a {name}").check()
    for segment in (van, runner):
        give(ann, segment, "confirmed")
    expect(rows(page).filter(has_text="Confirmed")).to_have_count(2)
    decide(page, "f")
    expect(page.get_by_role("dialog")).to_contain_text("ann already decided 2 of these 2")
    page.get_by_role("button", name="Keep theirs").click()
    expect_current(page, "A cyclist")
    decide(page, "c")
    scene.wait_for("verdict", ["confirmed", "confirmed", "confirmed", None])

    # A verdict of one's own that is replaced from elsewhere shows as it now is, also on coming back to the page.
    give(ann, cyclist, "false_alarm")
    expect(rows(page).first).to_contain_text("False alarm")
    withhold_news(page)
    page.reload()
    expect_current(page, "A stray")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Cameras").click()
    page.wait_for_url(lambda url: "queue" not in url)
    give(ann, scene.segments()[3], "confirmed")
    page.go_back()
    expect(page.get_by_role("heading", name="Nothing is waiting")).to_be_visible()


def test_a_group_verdict_spares_what_the_filter_hides(page, scenes):
    scene = scenes["filtered"]
    scene.wait_for("group_size", [3, 3, 1, 3])
    page.goto(scene.queue_url + "&min_peak=0.65")
    expect(rows(page).first).to_contain_text("+1 similar")
    page.get_by_role("button", name="Confirm all 2").click()
    scene.wait_for("verdict", ["confirmed", "confirmed", None, None])


def test_a_verdict_on_a_segment_that_has_turned_quiet_moves_on_to_one_that_waits(page, scenes):
    scene = scenes["quieted"]
    page.goto(scene.queue_url + "&similar=apart")
    rows(page).nth(2).get_by_role("button").click()
    decide(page, "c")
    rows(page).first.get_by_role("button").click()
    decide(page, "f")
    expect(page.locator("#inspector .standing")).to_contain_text("Quieted")
    expect(rows(page)).to_have_count(3)
    decide(page, "f")
    expect(page.get_by_role("heading", name="Nothing is waiting")).to_be_visible()
    scene.wait_for("verdict", ["false_alarm", "false_alarm", "confirmed", None])


def test_anothers_edges_and_marks_are_changed_only_after_a_question(page, scenes, ann):
    scene = scenes["edges"]
    cyclist = scene.segments()[0]
    give(ann, cyclist, "confirmed")
    mark = ann.api.post("segments/", json={"clip": scene.clips[0], "start": 30, "end": 32}).json()
    page.goto(scene.clip_url + "?t=6")
    expect_frame(page, 60)
    expect_current(page, "A cyclist")
    press(page, "i")
    page.get_by_role("button", name="Move the edges").click()
    expect(page.locator("#inspector")).to_contain_text("0:06.0 – 0:09.1")
    ann.api.patch(f"segments/{cyclist['id']}/", json={"end": 12}).raise_for_status()
    press(page, "u")
    expect(page.locator("#toasts")).to_contain_text("Not undone")
    expect(page.locator("#inspector")).to_contain_text("0:06.0 – 0:12.0")

    page.get_by_role("button", name="Marked by a reviewer").click()
    expect(page.locator("[data-command=confirm]")).to_be_enabled()
    press(page, "Space")
    page.mouse.click(*point_on_timeline(page, 31.05))
    expect_frame(page, 310)
    press(page, "o")  # agreeing to move the mark is no agreement to remove it
    page.get_by_role("button", name="Move the edges").click()
    decide(page, "r")
    page.get_by_role("button", name="Keep theirs").click()
    expect(page.locator(".last-step")).to_contain_text("edges moved")
    decide(page, "r")
    page.get_by_role("button", name="Remove it").click()
    expect(rows(page)).to_have_count(4)
    press(page, "u")
    expect(rows(page)).to_have_count(5)
    assert ann.api.get(f"segments/{mark['id']}/").json()["verdict_by"] == "ann"


def test_a_reviewer_who_has_lost_her_role_is_told_so(open_page, stack, scenes, ann):
    scene = scenes["role"]
    page = open_page(stack, ann)
    withhold_news(page)
    for role, told in ("viewer", "no longer have the reviewer role"), (None, "no longer have access"):
        body = {"camera": scene.camera, "username": "ann", "role": "reviewer"}
        grant = stack.api.post("grants/", json=body).raise_for_status().json()
        page.goto(scene.queue_url)
        expect(page.locator("#player")).to_have_attribute("data-frame", re.compile("."))
        changed = (
            stack.api.post("grants/", json=body | {"role": role})
            if role
            else stack.api.delete(f"grants/{grant['id']}/")
        )
        changed.raise_for_status()
        decide(page, "f")
        expect(page.locator("#toasts")).to_contain_text(told)
        expect(page.get_by_role("button", name="False alarm")).to_have_count(0)
    page.goto("about:blank")
    assert all(re.search("40[34]", error) for error in page.errors)
    page.errors.clear()


def test_an_empty_queue_is_no_all_clear_for_a_clip_that_was_not_wholly_judged(page, scenes):
    page.goto(scenes["caveat"].queue_url)
    expect(rows(page)).to_contain_text("The file is cut short")
    expect(page.locator("#inspector")).to_contain_text("The file is cut short")
    decide(page, "c")
    expect(page.get_by_role("heading", name="but not everything was judged")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="1 clip not wholly judged").click()
    expect(page.get_by_role("link", name="gate.mp4")).to_be_visible()


def test_small_screens_show_the_picture_the_verdict_and_the_whole_score(open_page, stack, scenes):
    scene = scenes["phone"]
    page = open_page(stack, stack.admin, has_touch=True, viewport={"width": 1280, "height": 720})
    page.goto(scene.queue_url)
    expect(page.locator(".position")).to_contain_text("score")
    for part in (".position", ".position [data-field=frame]"):
        assert page.locator(part).evaluate("it => it.scrollWidth <= it.clientWidth")

    for width, height in (844, 390), (375, 667):
        page.set_viewport_size({"width": width, "height": height})
        page.locator("#player").scroll_into_view_if_needed()
        picture, verdict = (page.locator(part) for part in (".pictures", ".verdict"))
        for part in (picture, verdict):
            expect(part).to_be_in_viewport(ratio=0.99)
    assert picture.bounding_box()["y"] + picture.bounding_box()["height"] <= verdict.bounding_box()["y"]

    page.get_by_role("button", name="Mark missed").tap()
    assert_accessible(page)
    page.get_by_role("button", name="Cancel").tap()
    expect(page.locator("#marking-hint")).to_be_hidden()
    page.get_by_role("button", name="Confirm", exact=True).tap()
    scene.wait_for("verdict", ["confirmed", None, None, None])

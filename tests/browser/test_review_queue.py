"""The queue, in Chromium, on the real stack."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.browser.axe import assert_accessible
from tests.browser.reviewing import FRAMES, clip, decide, expect_current, expect_frame, press, stage, withhold_news
from tests.clips import numbered

UNLIKE = [clip((50, 90, 0.9, "cyclist"), (200, 210, 0.7, "van")), clip((300, 330, 0.8, "runner"), name="yard.mp4")]
ALIKE = [
    clip((50, 90, 0.9, "cyclist"), (200, 230, 0.8, "van"), (400, 420, 0.7, "cyclist")),
    clip((300, 330, 0.6, "cyclist"), name="later.mp4"),
]
MANY = [clip(*[(4 * index, 4 * index + 1, 0.99 - index / 300, "van") for index in range(120)])]


@pytest.fixture(scope="module")
def scenes(stack, tmp_path_factory):
    video = numbered(tmp_path_factory.mktemp("queue") / "clip.mp4", frames=FRAMES)
    unlike = dict.fromkeys(["keys", "filters", "bulk", "conflict", "offline"], UNLIKE)
    return stage(stack, video, **unlike, groups=ALIKE, quieting=ALIKE, many=MANY)


def reasons(page):
    return page.locator(".segment-row strong")


def test_the_queue_is_worked_through_from_the_keyboard_alone(page, scenes):
    scene = scenes["keys"]
    page.goto(scene.queue_url)
    expect_current(page, "A cyclist")
    expect(page.locator("#segments h2")).to_contain_text("3 waiting")
    press(page, "j", "j")
    expect_current(page, "A van")
    press(page, "k", "ArrowUp")
    expect_current(page, "A cyclist")

    # The next incident, of another clip, is on show without another request for anything but its neighbours.
    waiting_video = page.locator("#player video:not(.is-shown)")
    expect(waiting_video).to_have_attribute("src", f"/api/v1/clips/{scene.clips[1]}/video/")
    expect(waiting_video).to_have_js_property("currentTime", 27.02)
    prepared = waiting_video.element_handle()
    press(page, "n")
    page.keyboard.type("Courier, fine")
    press(page, "Enter")
    decide(page, "f")
    expect_current(page, "A runner")
    assert prepared.evaluate("video => video.classList.contains('is-shown')")

    decide(page, "c")
    decide(page, "c")
    expect(page.get_by_role("heading", name="Nothing is waiting")).to_be_visible()
    scene.wait_for("verdict", ["false_alarm", "confirmed", "confirmed"])
    scene.wait_for("note", ["Courier, fine", "", ""])

    press(page, "u", "Control+z")
    expect_current(page, "A runner")
    scene.wait_for("verdict", ["false_alarm", None, None])

    press(page, "]", "]")
    expect(page.locator("#player video.is-shown")).to_have_js_property("playbackRate", 4)
    press(page, "[", "[", "Space")
    expect(page.locator("#player video.is-shown")).to_have_js_property("paused", True)

    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("False alarm, and move on")
    press(page, "f")  # keys are the dialog's while it is open
    assert_accessible(page)
    press(page, "Escape")
    expect_current(page, "A runner")
    assert_accessible(page)


def test_filters_and_order_live_in_the_address(page, scenes):
    page.emulate_media(reduced_motion="no-preference")  # which turns the moving previews on
    scene = scenes["filters"]
    page.goto(scene.queue_url)
    expect(reasons(page)).to_have_text(["A cyclist", "A runner", "A van"])
    page.wait_for_function("() => document.querySelector('.segment-row video')?.currentTime > 0")

    page.get_by_label("Order", exact=True).select_option("length")
    expect(reasons(page)).to_have_text(["A van", "A runner", "A cyclist"])
    page.get_by_role("button", name="More", exact=True).click()
    page.get_by_label("Lowest peak score").fill("0.75")
    press(page, "Tab")
    expect(reasons(page)).to_have_text(["A runner", "A cyclist"])
    assert_accessible(page)

    page.reload()
    expect(reasons(page)).to_have_text(["A runner", "A cyclist"])
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="This list as CSV").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))
    assert [row["reason"] for row in rows] == ["a runner", "a cyclist"]

    page.get_by_label("Reason").select_option("size")
    expect(page.get_by_role("heading", name="No incident matches")).to_be_visible()
    assert_accessible(page)
    page.go_back()
    expect(reasons(page)).to_have_text(["A runner", "A cyclist"])


def test_a_bulk_verdict_covers_the_ticked_rows_and_is_one_step_to_undo(page, scenes):
    scene = scenes["bulk"]
    page.goto(scene.queue_url)
    expect_current(page, "A cyclist")
    press(page, "x")
    page.get_by_label("Select a van").check()
    expect(page.locator("#inspector")).to_contain_text("2 incidents selected")
    page.get_by_role("button", name="Confirm", exact=True).click()
    expect_current(page, "A runner")
    scene.wait_for("verdict", ["confirmed", None, "confirmed"])
    page.get_by_role("button", name="Undo").click()
    scene.wait_for("verdict", [None, None, None])


def test_one_decision_covers_a_group(page, scenes):
    scene = scenes["groups"]
    scene.wait_for("group_size", [3, 1, 3, 3])
    page.goto(scene.queue_url)
    expect(reasons(page)).to_have_text(["A cyclist", "A van"])
    expect(page.locator(".segment-row").first).to_contain_text("+2 similar")
    expect(page.locator("#inspector")).to_contain_text("2 similar incidents waiting")
    decide(page, "Shift+C")
    expect_current(page, "A van")
    scene.wait_for("verdict", ["confirmed", None, "confirmed", "confirmed"])


def test_quieted_segments_name_the_verdict_and_return_when_it_is_taken_back(page, scenes):
    scene = scenes["quieting"]
    page.goto(scene.queue_url + "&similar=apart")
    expect(reasons(page)).to_have_count(4)
    page.get_by_label("Note").fill("<b>Bikes</b> are allowed")
    page.get_by_role("button", name="False alarm", exact=True).click()
    expect(reasons(page)).to_have_text(["A cyclist", "A van"])
    expect(page.locator("#segments h2")).to_contain_text("1 waiting")

    page.get_by_label("Verdict").select_option("quieted")
    expect(reasons(page)).to_have_text(["A cyclist", "A cyclist"])
    expect(page.locator("#inspector")).to_contain_text(re.compile("gate.mp4.* by admin.*“<b>Bikes</b> are allowed”"))
    assert_accessible(page)

    page.get_by_role("link", name="a false alarm in gate.mp4").click()
    expect_frame(page, 70)
    decide(page, "r")
    scene.wait_for("verdict", [None] * 4)
    expect(page.get_by_role("button", name="Waiting 3")).to_be_visible()


def test_another_reviewers_verdict_is_never_replaced_unasked(page, scenes, stack):
    scene = scenes["conflict"]
    other = stack.make_user("early-bird", {scene.camera: "reviewer"})
    withhold_news(page)
    page.goto(scene.queue_url)
    expect_current(page, "A cyclist")
    for segment in scene.segments()[:2]:
        verdict = {"verdict": "confirmed", "note": "Police called"}
        other.api.put(f"segments/{segment['id']}/verdict/", json=verdict).raise_for_status()

    decide(page, "f")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("early-bird .* confirmed .*Police called"))
    expect_current(page, "A cyclist")  # although the page had moved on before the server answered
    page.get_by_role("button", name="Keep theirs").click()
    expect(page.locator(".segment-row").first).to_contain_text("Confirmed")
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()

    expect_current(page, "A runner")
    decide(page, "f")
    page.get_by_role("button", name="Replace with mine").click()
    scene.wait_for("verdict", ["confirmed", "false_alarm", None])
    scene.wait_for("verdict_by", ["early-bird", "admin", None])
    scene.wait_for("note", ["Police called", "", ""])
    press(page, "u")
    scene.wait_for("verdict_by", ["early-bird", "early-bird", None])
    scene.wait_for("note", ["Police called", "Police called", ""])
    assert all("409" in error for error in page.errors)
    page.errors.clear()


def test_a_verdict_that_cannot_be_saved_says_so_and_keeps_its_note(page, scenes):
    scene = scenes["offline"]
    page.goto(scene.queue_url)
    expect_current(page, "A cyclist")
    page.route("**/incidents/verdicts/", lambda route: route.abort(), times=1)
    page.get_by_label("Note").fill("A long account")
    press(page, "Enter")
    decide(page, "c")
    expect(page.locator("#toasts")).to_contain_text("Not saved")
    expect(page.locator(".segment-row").first).to_have_attribute("data-standing", "waiting")
    press(page, "k")
    decide(page, "c")
    scene.wait_for("note", ["A long account", "", ""])
    page.errors.clear()


def test_a_long_queue_is_fetched_and_drawn_as_it_is_scrolled(page, scenes):
    page.emulate_media(reduced_motion="reduce")
    page.goto(scenes["many"].queue_url + "&similar=apart")
    expect(page.locator("#segments h2")).to_contain_text("120 waiting")
    for length in (50, 100, 120):
        expect(page.locator(".segment-row").first).to_have_attribute("aria-setsize", str(length))
        page.locator(".segment-scroller").evaluate("list => list.scrollTop = list.scrollHeight")
    expect(page.locator(".segment-row").last).to_have_attribute("aria-posinset", "120")
    assert page.locator(".segment-row").count() < 20
    assert page.locator(".segment-row video").count() == 0

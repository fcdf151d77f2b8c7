"""A trained camera's Sensitivity, Zones, Model and Settings pages."""

import re

import pytest
from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible


@pytest.fixture(scope="module")
def camera(stack, tmp_path_factory):
    """A trained camera with one confirmed incident."""
    folder = tmp_path_factory.mktemp("tuning")
    camera = stack.make_camera("Tuned")
    stack.upload(camera, clips.walkway(folder / "normal.mp4", seconds=30), "normal")
    stack.wait_for(f"cameras/{camera}/", status="ready")
    clip = stack.upload(camera, clips.fast_mover(folder / "cyclist.mp4"))
    stack.wait_for(f"clips/{clip}/", status="done", playback="ready")
    incident = stack.get("segments/", clip=clip, ordering="-peak")["results"][0]
    stack.api.put(f"segments/{incident['id']}/verdict/", json={"verdict": "confirmed"}).raise_for_status()
    stack.wait_for(f"cameras/{camera}/", status="ready")
    return camera


def test_sensitivity_is_previewed_before_it_is_applied(stack, page, camera):
    page.goto(f"/cameras/{camera}/sensitivity/")
    expect(page.locator("#preview")).to_contain_text("On 1 past clip")
    expect(page.locator("#trend rect.mark-confirmed")).to_have_count(1)
    assert_accessible(page)

    page.get_by_role("slider").press("End")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "240 false alarms an hour")
    foreseen = stack.get(f"cameras/{camera}/sensitivity/", budget=240)
    expect(page.locator("#preview dd").first).to_have_text(re.compile(rf"\b{foreseen['alarms']}$"))
    expect(page.locator("#preview")).to_contain_text(foreseen["shortfall"])
    assert stack.get(f"cameras/{camera}/")["alarm_budget"] != 240

    page.get_by_role("button", name="Apply").click()
    stack.wait_for(f"cameras/{camera}/", alarm_budget=240, status="ready")


def test_a_setting_that_loses_an_incident_shows_it_and_asks(stack, page, camera):
    (incident,) = stack.get("segments/", camera=camera, verdict="confirmed")["results"]
    before = stack.get(f"cameras/{camera}/")["alarm_budget"]
    # The drawn cyclist is too plain for any budget to lose, so the answer is made to say so.
    losing = stack.get(f"cameras/{camera}/sensitivity/", budget=0.1) | {"confirmed_lost": [incident["id"]]}
    page.route("**/api/v1/cameras/*/sensitivity/*", lambda route: route.fulfill(json=losing))
    page.goto(f"/cameras/{camera}/sensitivity/")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("link", name="Confirmed incident in cyclist.mp4")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("dialog", name="Lose 1 confirmed incident?").get_by_role("button", name="Cancel").click()
    assert stack.get(f"cameras/{camera}/")["alarm_budget"] == before


def test_zones_are_drawn_by_pointer_or_by_keyboard(stack, page, camera):
    page.goto(f"/cameras/{camera}/zones/")
    box = page.get_by_alt_text("The camera's view").bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 0.05 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 30, box["y"] + 0.25 * box["height"], steps=3)
    page.mouse.up()

    page.get_by_role("button", name="Add zone").press("Enter")
    off_the_cyclists_path = ["Shift+ArrowUp"] * 5
    for key in [*off_the_cyclists_path, "Shift+ArrowLeft", "Tab", "ArrowUp", "Enter", "Shift+ArrowUp", "Tab", "Delete"]:
        page.keyboard.press(key)
    assert_accessible(page)
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_text("Zones saved.")).to_be_visible()

    dragged, keyed = stack.get(f"cameras/{camera}/")["zones"]
    assert dragged == [pytest.approx(corner, abs=0.005) for corner in [[0.6, 0.05], [1, 0.05], [1, 0.25], [0.6, 0.25]]]
    assert keyed == [[0.3, 0.09], [0.425, 0.045], [0.55, 0.35], [0.3, 0.35]]

    page.reload()
    for _ in range(2):
        page.get_by_role("button", name="Remove zone 1").click()
    page.get_by_role("button", name="Save").click()
    stack.wait_for(f"cameras/{camera}/", zones=[], status="ready")


def test_a_new_model_is_compared_and_can_be_rolled_back(stack, page, camera):
    page.goto(f"/cameras/{camera}/model/")
    expect(page.get_by_role("img", name="Map of normal motion")).to_be_visible()
    page.get_by_role("button", name="Train again").click()
    newest = page.get_by_role("listitem").filter(has_text="Model 2")
    expect(newest).to_contain_text("In use")
    expect(newest.get_by_role("row", name="Of 1 confirmed incident 1 1")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("button", name="Roll back").click()
    page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("listitem").filter(has_text="Model 1")).to_contain_text("In use")
    stack.wait_for(f"cameras/{camera}/", model=1, status="ready")


def test_a_second_tab_overwrites_nothing_and_a_zone_over_an_incident_asks(stack, open_page, camera):
    first, second = (open_page(stack, stack.admin) for _ in range(2))
    path, corner = f"cameras/{camera}/", [[0, 0], [0.1, 0], [0, 0.1]]
    first.goto(f"/{path}zones/")
    box = first.get_by_alt_text("The camera's view").bounding_box()
    first.mouse.move(box["x"] + 5, box["y"] + 0.15 * box["height"])
    first.mouse.down()
    first.mouse.move(box["x"] + box["width"], box["y"] + box["height"], steps=3)
    first.mouse.up()
    second.goto(f"/{path}sensitivity/")
    second.get_by_role("slider").press("End")
    second.get_by_role("slider").press("ArrowLeft")
    stack.api.patch(path, json={"zones": [corner], "alarm_budget": 7}).raise_for_status()

    second.get_by_role("button", name="Apply").click()
    question = second.get_by_role("dialog", name="This was changed elsewhere")
    question.get_by_role("button", name="Keep theirs").click()
    expect(second.get_by_role("slider")).to_have_attribute("aria-valuetext", "7 false alarms an hour")

    first.get_by_role("button", name="Save").click()
    warning = first.get_by_role("dialog", name="Cover 1 confirmed incident?")
    expect(warning.get_by_role("link", name="Confirmed incident in cyclist.mp4")).to_be_visible()
    warning.get_by_role("button", name="Save anyway").click()
    first.get_by_role("dialog", name="The zones were changed elsewhere").get_by_text("Save both").click()
    expect(first.get_by_text("Zones saved.")).to_be_visible()
    saved = stack.get(path)
    assert (saved["zones"][0], len(saved["zones"]), saved["alarm_budget"]) == (corner, 2, 7)

    stack.api.patch(path, json={"zones": []}).raise_for_status()
    expect(first.get_by_text("No zones. The whole picture is watched.")).to_be_visible()
    for page in (first, second):
        assert ["409" in error for error in page.errors] == [True]
        page.errors.clear()


def test_cancelling_a_change_of_scorer_shows_the_one_in_use(page, camera):
    page.goto(f"/cameras/{camera}/settings/")
    page.get_by_label("Stacked-frame autoencoder").check()
    page.get_by_role("button", name="Use this scorer").click()
    expect(page.get_by_text("Chosen, not in use yet")).to_be_visible()
    page.get_by_role("button", name="Cancel training").click()
    expect(page.get_by_role("radio", name=re.compile("In use"))).to_be_checked()
    expect(page.locator("#scorer").get_by_role("radio", checked=True)).to_have_value("graph")


def test_settings_are_saved_and_the_camera_is_deleted(stack, page):
    stack.make_camera("Taken")
    camera = stack.make_camera("Untuned")
    page.goto(f"/cameras/{camera}/settings/")
    name = page.get_by_label("Name", exact=True)
    name.fill("taken")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("already a camera named")
    page.errors.clear()
    assert_accessible(page)
    name.fill("Loading bay")
    name.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Loading bay")

    page.get_by_label("Principal components").check()
    page.get_by_role("button", name="Use this scorer").click()
    expect(page.get_by_label("Other alerts a day")).to_have_value("2")
    page.get_by_label("Other alerts a day").fill("5")
    page.get_by_role("button", name="Save alerts").click()
    page.get_by_label("Delete old clips automatically").check()
    page.get_by_label("Days to keep").fill("45")
    page.get_by_role("button", name="Save retention").click()
    page.get_by_role("button", name="Turn on").click()
    stack.wait_for(f"cameras/{camera}/", scorer="pca", alert_budget=5, retention_days=45)

    page.get_by_role("button", name="Delete camera").click()
    expect(page.get_by_role("button", name="Delete for good")).to_be_disabled()
    page.get_by_label("Type the camera's name").fill("Loading bay")
    page.get_by_role("button", name="Delete for good").click()
    page.wait_for_url("/")
    assert stack.api.get(f"cameras/{camera}/").status_code == 404
    page.errors[:] = [error for error in page.errors if "404" not in error]  # a refresh may have been on its way


def test_no_page_scrolls_sideways_on_a_phone(stack, open_page, camera):
    page = open_page(stack, stack.admin, viewport={"width": 360, "height": 740})
    for url in ["/", *(f"/cameras/{camera}/{tab}" for tab in ["", "sensitivity/", "zones/", "model/", "settings/"])]:
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, url

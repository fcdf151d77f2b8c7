"""Setting a camera's source, and a destination's kinds and hours."""

from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible
from tests.cameras import CAMERA_PASSWORD, mediamtx


def test_an_address_is_previewed_and_then_saved_without_its_password_showing_again(stack, page, tmp_path):
    camera = stack.make_camera("Previewed")
    clips.walkway(tmp_path / "walkway.mp4", seconds=2)
    page.goto(f"/cameras/{camera}/settings/")
    page.get_by_label("Live camera").check()
    address = page.get_by_label("Address")
    try:
        with mediamtx(tmp_path) as server, server.sender("gate", tmp_path / "walkway.mp4"):
            address.fill(server.url("gate", "wrong"))
            page.get_by_role("button", name="Show preview").click()
            expect(page.get_by_role("alert")).to_contain_text("refused the user name or password", timeout=60_000)
            expect(page.get_by_role("button", name="Save it anyway")).to_be_visible()
            page.errors.clear()

            address.fill(f"rtsp://viewer:{CAMERA_PASSWORD}@127.0.0.1:{server.port}/gate")
            address.press("Enter")
            expect(page.get_by_alt_text("What the camera shows now")).to_be_visible(timeout=60_000)
            assert stack.get(f"cameras/{camera}/")["source_status"] == "none"
            assert_accessible(page)

            page.get_by_role("button", name="Save source").click()
            expect(address).to_have_value(f"rtsp://viewer:***@127.0.0.1:{server.port}/gate", timeout=60_000)
            expect(page.locator("#camera-header .badge.good")).to_have_text("Live", timeout=90_000)
            expect(page.get_by_label("Limit in GB")).to_be_visible()
            assert "s3cr3t" not in page.content() + stack.log

            page.get_by_label("Uploads only").check()
            page.get_by_role("button", name="Save source").click()
            page.get_by_role("button", name="Stop", exact=True).click()
            stack.wait_for(f"cameras/{camera}/", source_status="none")
    finally:
        page.close()
        stack.api.delete(f"cameras/{camera}/")


def test_a_watched_folder_is_set_and_its_files_come_in(stack, page, tmp_path):
    camera = stack.make_camera("Watched")
    clips.numbered(tmp_path / "20250304_101500.mp4", frames=5)
    (tmp_path / "20250304_101600.mp4").write_text("cut short")
    page.goto(f"/cameras/{camera}/settings/")
    page.get_by_label("Watched folder").check()
    try:
        page.get_by_label("Folder on the server").fill(str(tmp_path))
        page.get_by_role("button", name="Save source").click()
        expect(page.locator("#source-facts")).to_contain_text("1 file could not be taken", timeout=90_000)
        expect(page.locator("#camera-header")).to_contain_text("Watching", timeout=60_000)
        assert [each["name"] for each in stack.get("clips/", camera=camera)["results"]] == ["20250304_101500.mp4"]
        assert_accessible(page)
    finally:
        page.close()
        stack.api.delete(f"cameras/{camera}/")


def test_a_destination_is_limited_to_urgent_kinds_at_night(stack, page):
    facts = {"name": "Nights", "url": stack.url, "cameras": [stack.make_camera("At night")], "enabled": False}
    destination = stack.api.post("destinations/", json=facts).json()["id"]
    page.goto("/alerts/")
    row = page.locator(f"#destination-{destination}")
    row.get_by_role("button", name="More for Nights").click()
    row.get_by_role("button", name="Edit").click()
    page.get_by_label("All kinds").uncheck()
    page.get_by_label("Day and night").uncheck()
    page.get_by_label("Only from").fill("23:30")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("23:30–06:00", timeout=60_000)
    assert stack.get(f"destinations/{destination}/")["kinds"] == ["left_object", "person_down"]
    stack.api.delete(f"destinations/{destination}/")

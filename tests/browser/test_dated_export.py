"""A dropped export is dated, asked about and corrected, by a reader in another time zone than the camera's."""

from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible
from tests.browser.dropping import drop


def test_an_export_is_dated_and_corrected(stack, page, tmp_path):
    camera = stack.make_camera("Dated")
    for number, path in enumerate(["03-04-2025/02-30-00.mp4", "03-05-2025/02-30-00.mp4", "other/Test004.mp4"]):
        (tmp_path / "export" / path).parent.mkdir(parents=True)
        clips.numbered(tmp_path / "export" / path, frames=10, first=number)
    page.goto(f"/cameras/{camera}/settings/")
    page.get_by_label("Time zone").select_option("America/New_York")
    page.get_by_label("Minutes").fill("5")
    page.get_by_role("button", name="Save clock").click()
    expect(page.get_by_text("Clock saved.")).to_be_visible()

    page.goto(f"/cameras/{camera}/clips/")
    drop(page, page.locator(".drop-zone[data-purpose=review]"), tmp_path / "export")
    expect(page.locator("#date-question")).to_contain_text("2 clips")
    expect(page.locator(".clip", has_text="Time unknown")).to_have_count(3)
    page.locator("#date-question").get_by_role("button", name="March").click()
    march_4 = page.locator(".clip", has_text="Mar 4, 2025")
    expect(march_4).to_contain_text("2:25:00 AM EST")
    expect(page.locator("#date-question")).to_have_count(0)

    march_4.get_by_role("checkbox").check()
    page.get_by_role("button", name="Correct times").click()
    page.get_by_label("Fast or slow").select_option("slow")
    assert_accessible(page)
    page.get_by_role("button", name="Correct", exact=True).click()
    expect(march_4).to_contain_text("2:35:00 AM EST (corrected)")
    expect(page.locator(".clip", has_text="Mar 5, 2025")).to_contain_text("2:25:00")

    for clip in stack.get("clips/", camera=camera)["results"]:
        stack.finished_clip(clip["id"])
        stack.wait_for(f"clips/{clip['id']}/", playback="ready")
        stack.api.post("segments/", json={"clip": clip["id"], "start": 0, "end": 0.5}).raise_for_status()
    page.goto(
        f"/queue/?camera={camera}&show=confirmed&recorded_after=2025-03-04T02:30&recorded_before=2025-03-04T02:40"
    )
    expect(page.locator(".segment-row:visible")).to_contain_text(["Mar 4, 2:35:00"])
    expect(page.locator(".segment-row:visible")).to_have_count(1)
    page.get_by_role("link", name="1 incident is").click()
    expect(page.locator(".segment-row:visible")).to_contain_text(["Time unknown"])

    page.goto(f"/cameras/{camera}/clips/")
    page.get_by_role("button", name="Actions for Test004.mp4").click()
    page.get_by_role("button", name="Edit name and time").click()
    page.get_by_label("Recording began").fill("2025-11-02T01:30")
    page.get_by_label("that time came twice").select_option(index=1)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".clip", has_text="Test004")).to_contain_text("Nov 2, 2025, 1:30:00 AM EST")

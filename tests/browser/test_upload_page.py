"""Getting footage in through a camera's page, and managing the clips."""

import os

import cv2
import pytest
from playwright.sync_api import expect

from tests import clips
from tests.browser.axe import assert_accessible
from tests.browser.dropping import drop


@pytest.fixture
def camera(stack, page, request):
    camera = stack.make_camera(request.node.name[:100])
    page.goto(f"/cameras/{camera}/")
    yield camera
    page.goto("about:blank")
    stack.api.delete(f"cameras/{camera}/")


@pytest.fixture
def large_file(tmp_path):
    path = tmp_path / "export.mp4"
    path.write_bytes(os.urandom(3_000_000))
    return path


def row(page, name):
    return page.locator(".clip").filter(has=page.get_by_role("link", name=name, exact=True))


def limit_network(page, bytes_a_second):
    """Returns a function that lifts the limit."""
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1}
    session.send("Network.emulateNetworkConditions", {**conditions, "uploadThroughput": bytes_a_second})
    return lambda: session.send("Network.emulateNetworkConditions", {**conditions, "uploadThroughput": -1})


def test_a_dropped_folder_gives_its_videos_and_one_clip_for_its_frames(stack, page, camera, tmp_path):
    frames = tmp_path / "export" / "Test001"
    frames.mkdir(parents=True)
    for number in range(40):
        cv2.imwrite(str(frames / f"{number}.PNG"), clips.number_picture(number))
    clips.numbered(frames.parent / "Eingang Süd.mp4", frames=10)
    (frames.parent / "broken.mp4").write_text("not a video")
    (frames.parent / "readme.txt").write_text("Exported by a recorder")
    for number in range(150):  # more than a browser lists at one go
        (frames / f"._{number}.PNG").write_text("litter")
    for number in range(3):
        cv2.imwrite(str(frames.parent / f"snap{number}.jpg"), clips.number_picture(number))
    zone = page.get_by_role("region", name="Clips to review")

    drop(page, zone, frames.parent)
    expect(page.get_by_role("heading", name="3 clips uploaded")).to_be_visible()
    expect(page.get_by_text("Left out, as not footage: readme.txt, snap0.jpg, snap1.jpg and 1 more.")).to_be_visible()
    found = {clip["name"]: stack.finished_clip(clip["id"]) for clip in stack.get("clips/", camera=camera)["results"]}
    assert found["Test001"]["frames"] == 40
    assert found["Eingang Süd.mp4"]["status"] == "done"
    expect(row(page, "broken.mp4")).to_contain_text(found["broken.mp4"]["error"])
    assert_accessible(page)

    drop(page, zone, frames)
    expect(page.get_by_role("heading", name="1 clip already here")).to_be_visible()
    expect(page.get_by_role("link", name="Open it")).to_have_attribute("href", f"/clips/{found['Test001']['id']}/")


def test_an_upload_cut_short_by_a_reload_carries_on(stack, page, camera, large_file):
    lift_limit = limit_network(page, 500_000)
    page.set_input_files("#review-files", large_file)
    page.wait_for_function("() => document.querySelector('#upload-rows progress')?.value > 400000")
    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    expect(page.get_by_text("Not finished: export.mp4.")).to_be_visible()

    lift_limit()
    with page.expect_request(lambda request: request.method == "PATCH") as resumed:
        page.set_input_files("#review-files", large_file)
    assert int(resumed.value.headers["upload-offset"]) > 0
    expect(page.get_by_role("heading", name="1 clip uploaded")).to_be_visible()
    (clip,) = stack.get("clips/", camera=camera)["results"]
    assert stack.api.get(f"clips/{clip['id']}/original/").content == large_file.read_bytes()


def test_after_a_reload_every_unsent_file_is_named(page, camera):
    names = [f"gate {number}.mp4" for number in range(1, 13)]
    limit_network(page, 1000)
    files = [{"name": name, "mimeType": "video/mp4", "buffer": os.urandom(100_000)} for name in names]
    page.set_input_files("#review-files", files)
    page.get_by_role("button", name="Cancel gate 1.mp4").click()
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.locator("#uploads")).to_be_hidden()

    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    for tab in page, other_tab:
        expect(tab.get_by_text(f"Not finished: {', '.join(names[1:])}.")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Dismiss").click()
    page.reload()
    expect(page.locator("#uploads")).to_be_hidden()


def test_passing_faults_are_ridden_out_and_lasting_ones_are_named(page, camera, large_file):
    disk_full = {"error": {"code": "disk_full", "message": "The disk is full."}}
    faults = [
        ("PATCH", lambda route: route.abort()),
        ("HEAD", lambda route: route.fulfill(status=502)),
        ("PATCH", lambda route: route.fulfill(status=500)),
        ("PATCH", lambda route: route.fulfill(status=507, json=disk_full)),
    ]
    methods = []

    def obstruct(route):
        methods.append(route.request.method)
        if faults and faults[0][0] == route.request.method:
            faults.pop(0)[1](route)
        else:
            route.continue_()

    page.route("**/api/v1/uploads/**", obstruct)
    page.set_input_files("#review-files", large_file)
    expect(page.get_by_role("alert")).to_have_text("The disk is full.")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("heading", name="1 clip uploaded")).to_be_visible()
    assert methods.count("POST") == 1
    page.errors[:] = [error for error in page.errors if "/uploads/" not in error]


def test_a_cancelled_upload_is_removed_from_the_server(stack, page, camera, large_file):
    limit_network(page, 100_000)
    with page.expect_request(lambda request: request.method == "PATCH") as sending:
        page.set_input_files("#review-files", large_file)
    page.get_by_role("button", name="Cancel all").click()
    expect(page.locator("#uploads")).to_be_hidden()
    stack.wait_until(lambda: stack.api.head(sending.value.url, headers={"Tus-Resumable": "1.0.0"}).status_code == 404)


def test_clips_are_renamed_moved_found_and_deleted(stack, page, camera, tmp_path):
    for first in range(3):
        stack.finished_clip(stack.upload(camera, clips.numbered(tmp_path / f"{first}.mp4", frames=10, first=first)))

    page.goto(f"/cameras/{camera}/clips/")
    page.get_by_role("button", name="Actions for 0.mp4").click()
    page.get_by_role("button", name="Edit name and time").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Monday")
    page.get_by_label("Recording began").fill("2026-03-02T08:30")
    page.get_by_role("button", name="Save").click()
    expect(row(page, "Monday")).to_contain_text("Recorded Mar 2, 2026, 8:30")

    page.get_by_label("Find by name").fill("monday")
    expect(page.locator(".clip")).to_have_count(1)
    page.reload()
    page.get_by_role("button", name="Actions for Monday").click()
    page.get_by_role("button", name="Use as normal footage").click()
    page.get_by_role("dialog").get_by_role("button", name="Use as normal").click()
    expect(page.get_by_role("link", name="Normal 1")).to_be_visible()

    page.get_by_role("link", name="Show all").click()
    expect(page.locator(".clip")).to_have_count(2)
    page.get_by_label("Select all").check()
    page.locator("#selection").get_by_role("button", name="Delete").click()
    page.get_by_role("dialog", name="Delete 2 clips?").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="No clips to review yet")).to_be_visible()
    assert [clip["name"] for clip in stack.get("clips/", camera=camera)["results"]] == ["Monday"]

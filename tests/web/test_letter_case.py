"""Names compare alike in any case, in every alphabet."""

import pytest

from tests.results import scored_clip
from tests.web.test_camera_pages import browser_of, listed

NAMES = ["Ворота 1.mp4", "ÉTÉ.mp4", "οδος.mp4", "a.c (50%).mp4", "abc.mp4"]


@pytest.mark.parametrize(
    ("words", "found"),
    [("ворота", 0), ("ВОРОТА 1", 0), ("e\u0301te\u0301", 1), ("ΟΔΟΣ", 2), ("A.C", 3), ("(50%", 3), ("ABC", 4)],
)
def test_a_clip_is_found_by_its_name_in_any_case(camera, viewer, words, found):
    for name in NAMES:
        scored_clip(camera, name=name)
    assert listed(browser_of(viewer), camera, name=words) == [NAMES[found]]
    assert [clip["name"] for clip in viewer.get("/api/v1/clips/", {"name": words}).json()["results"]] == [NAMES[found]]


def test_a_person_is_found_by_their_whole_name_in_any_case(admin):
    for name in ("Юлия", "Юлия2"):
        admin.post("/api/v1/users/", {"username": name})
    assert [each["username"] for each in admin.get("/api/v1/users/?username=юЛИЯ").json()["results"]] == ["Юлия"]


@pytest.mark.parametrize(("first", "second"), [("Ворота", "ворота"), ("Straße", "STRASSE"), ("Été", "e\u0301te\u0301")])
def test_two_cameras_cannot_differ_only_in_case(camera, admin, first, second):
    own = admin.post("/api/v1/cameras/", {"name": first}).json()["id"]
    assert admin.post("/api/v1/cameras/", {"name": second}).status_code == 409
    assert admin.patch(f"/api/v1/cameras/{camera.pk}/", {"name": second}).status_code == 409
    assert admin.patch(f"/api/v1/cameras/{own}/", {"name": second}).status_code == 200

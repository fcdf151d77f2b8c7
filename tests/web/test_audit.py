"""What the audit trail records of uploads, jobs and exports, and its page's days and links."""

import re
from datetime import UTC, datetime

from analysis.models import AuditEvent, Job
from tests.results import scored_clip, upload
from tests.serving import browser_of


def trail(client, **filters):
    events = client.get("/api/v1/audit/", filters).json()["results"]
    return [(event["username"], event["action"], event["target"]) for event in reversed(events)]


def test_uploads_cancels_retries_and_downloads_are_recorded_once_each(camera_admin, reviewer, viewer, camera, tmp_path):
    (tmp_path / "van.mp4").write_bytes(b"few bytes")
    [clip] = {upload(reviewer, camera, tmp_path / "van.mp4").json()["id"] for _ in range(2)}
    for deed in ("cancel", "cancel", "retry", "retry"):  # the second of each is refused
        reviewer.post(f"/api/v1/clips/{clip}/{deed}/")
    job = Job.objects.filter(kind=Job.Kind.PROCESS).latest("pk").pk
    for deed in ("cancel", "cancel", "retry"):
        camera_admin.post(f"/api/v1/jobs/{job}/{deed}/")
    for member, part in ((viewer, "bytes=2-4"), (viewer, "bytes=5-"), (reviewer, "bytes=0-")):
        member.get(f"/api/v1/clips/{clip}/original/", HTTP_RANGE=part)

    assert trail(camera_admin) == [
        ("reviewer", "clip.uploaded", "van.mp4"),
        ("reviewer", "clip.cancelled", "van.mp4"),
        ("reviewer", "clip.retried", "van.mp4"),
        ("camera-admin", "job.cancelled", "van.mp4"),
        ("camera-admin", "job.retried", "van.mp4"),
        ("viewer", "export.original", "van.mp4"),
        ("reviewer", "export.original", "van.mp4"),
    ]
    assert browser_of(camera_admin).get("/audit/").text.count(f'<a href="/clips/{clip}/">van.mp4</a>') == 7


def test_each_cameras_admin_learns_of_their_part_of_an_export(admin, camera_admin, outsider, camera, other_camera):
    scored_clip(camera, (10, 40), (200, 240))
    scored_clip(other_camera, (10, 40))
    admin.get("/api/v1/segments/export.csv?ordering=-peak")
    admin.get(f"/api/v1/segments/export.json?camera={camera.pk}")
    assert trail(outsider) == [("admin", "export.segments", "segments.csv")]
    events = camera_admin.get("/api/v1/audit/").json()["results"]
    assert [(each["target"], each["details"]["segments"]) for each in events] == [
        ("segments.json", 2),
        ("segments.csv", 2),
    ]


def test_links_lead_only_to_what_exists_and_the_reader_may_open(admin, camera_admin, reviewer, camera):
    clip, deleted = scored_clip(camera, (10, 40), name="<i>.mp4"), scored_clip(camera, (10, 40))
    for each in (clip, deleted):
        reviewer.put(f"/api/v1/segments/{each.segments.get().pk}/verdict/", {"verdict": "confirmed"})
    admin.delete(f"/api/v1/clips/{deleted.pk}/")
    admin.post("/api/v1/grants/", {"camera": camera.pk, "username": "reviewer", "role": "viewer"})

    def links(member):
        browser = browser_of(member)
        rows = browser.get("/audit/").text.partition("<tbody>")[2].partition("</tbody>")[0]
        assert "<i>" not in rows
        found = set(re.findall(r'href="([^"]+)"', rows))
        assert {browser.get(link).status_code for link in found} == {200}
        return found

    segment = f"/clips/{clip.pk}/?segment={clip.segments.get().pk}"
    assert links(camera_admin) == {segment, f"/cameras/{camera.pk}/", f"/cameras/{camera.pk}/access/"}
    assert links(admin) > {segment, f"/people/{reviewer.user.pk}/"}


def test_the_days_chosen_are_whole_and_the_readers_own(admin, settings):
    settings.TIME_ZONE = "UTC"
    for hour in (1, 14, 15):
        event = AuditEvent.objects.create(action="clip.deleted", target=str(hour))
        AuditEvent.objects.filter(pk=event.pk).update(at=datetime(2020, 3, 1, hour, tzinfo=UTC))
    browser = browser_of(admin)

    def hours(first, last, zone):
        query = {"action": "clip", "first_day": first, "last_day": last, "zone": zone}
        return sorted(int(event.target) for event in browser.get("/audit/", query).context["listing"].rows)

    assert hours("2020-03-01", "2020-03-01", "Asia/Tokyo") == [1, 14]
    assert hours("2020-03-02", "", "Asia/Tokyo") == [15]
    assert hours("", "2020-02-29", "America/New_York") == [1]
    for zone in ("", "Nowhere/Land", "../x", "Asia"):
        assert hours("2020-03-01", "2020-03-01", zone) == hours("0001-01-01", "9999-12-31", zone) == [1, 14, 15]
    assert hours("soon", "", "UTC") == [1, 14, 15]

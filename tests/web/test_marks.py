"""A marked miss finds its like in the camera's other clips, on a drawn pavement with the real scorer."""

from analysis.jobs.runner import run_pending
from analysis.models import Clip, Job
from analysis.services import marks
from tests.ml.street import crossing, passers_by, stopping, street
from tests.results import upload
from tests.web.test_verdicts import give, listed


def test_a_mark_finds_its_like_until_it_is_removed(tmp_path, camera, admin, monkeypatch):
    def add(name, seconds, *walkers, **more):
        path = street(tmp_path / f"{name}.mp4", seconds, [*passers_by(seconds, len(name)), *walkers])
        return upload(admin, camera, path, **more).json()["id"]

    def mark(clip, start, end):
        answer = admin.post("/api/v1/segments/", {"clip": clip, "start": start, "end": end}).json()
        run_pending()
        return answer["id"]

    def finds():
        return sorted(listed(admin, kind="like_missed"), key=lambda each: each["clip"])

    # Stopping for 7 s is far too brief for an alarm.
    add("normal", 40, purpose="normal")
    marked, like = add("marked", 10, stopping(2, 7, top=165)), add("like it", 10, stopping(2.5, 7, top=165))
    elsewhere, plain = add("elsewhere", 10, stopping(2, 7, top=100)), add("plain", 5, crossing(2))
    run_pending()
    assert listed(admin, clip=like) == listed(admin, clip=elsewhere) == []

    mark(plain, 0.5, 4)
    assert finds() == []  # ordinary walkers are no incident to look for
    first = mark(marked, 3, 9)
    [find] = finds()
    assert (find["clip"], find["verdict"]) == (like, None) and 1.5 < find["start"] < 5 < 8 < find["end"]
    assert find["reason"].endswith(", like the incident that was marked in marked.mp4")

    later = add("a later one", 10, stopping(1.5, 7, top=165))
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 5})
    run_pending()
    assert [each["clip"] for each in finds()] == [like, later] and finds()[0]["id"] == find["id"]

    give(admin, Clip.objects.get(pk=later).segments.get(), "confirmed")
    assert admin.delete(f"/api/v1/segments/{first}/").status_code == 204
    assert [each["clip"] for each in finds()] == [later]
    admin.post("/api/v1/segments/undo/", {"segments": [{"id": first, "revision": 1}]})
    run_pending()
    assert [each["clip"] for each in finds()] == [like, later]
    admin.delete(f"/api/v1/clips/{marked}/")
    run_pending()
    assert [each["clip"] for each in finds()] == [later]

    monkeypatch.setattr(marks, "MOST_CLIPS", 2)
    Job.objects.all().delete()
    mark(like, 3, 9)
    assert set(Job.objects.filter(kind="search", status="done").values_list("clip", flat=True)) == {later, plain}

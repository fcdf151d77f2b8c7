from dataclasses import replace

import pytest

from analysis.jobs.runner import run_pending
from analysis.models import AuditEvent, Segment
from tests.results import CYCLIST, VAN, scored_clip


def give(client, segment, verdict="false_alarm", **more):
    return client.put(f"/api/v1/segments/{segment.pk}/verdict/", {"verdict": verdict, **more})


def take_back(client, segment):
    return client.delete(f"/api/v1/segments/{segment.pk}/verdict/")


def listed(client, **filters):
    return client.get("/api/v1/segments/", filters).json()["results"]


@pytest.fixture
def segment(camera):
    return scored_clip(camera, (10, 40)).segments.get()


def test_a_verdict_keeps_its_note_author_and_time(reviewer, segment):
    answer = give(reviewer, segment, "confirmed", note="<b>A bike</b>").json()
    assert (answer["verdict"], answer["note"], answer["verdict_by"]) == ("confirmed", "<b>A bike</b>", "reviewer")
    assert answer["verdict_at"]
    assert listed(reviewer, verdict="confirmed") == [answer]
    assert listed(reviewer, verdict="none") == []


def test_taking_a_verdict_back_leaves_it_in_the_audit_trail(reviewer, segment):
    give(reviewer, segment, note="Only a shadow")
    assert take_back(reviewer, segment).status_code == 204
    [shown] = listed(reviewer)
    assert (shown["verdict"], shown["verdict_by"], shown["note"]) == (None, None, "")
    assert AuditEvent.objects.get(action="verdict.taken_back").details["note"] == ["Only a shadow", ""]


def test_nobody_overwrites_a_verdict_that_they_have_not_seen(reviewer, second_reviewer, segment):
    first = give(reviewer, segment, "confirmed", revision=0).json()
    for refused in (give(second_reviewer, segment, revision=0), give(second_reviewer, segment)):
        assert refused.status_code == 409
        assert "reviewer has marked" in refused.json()["error"]["message"]
    assert take_back(second_reviewer, segment).status_code == 409
    assert give(second_reviewer, segment, revision=first["revision"]).json()["verdict"] == "false_alarm"


def test_a_bulk_verdict_is_all_or_nothing(camera, reviewer, second_reviewer):
    first, second = scored_clip(camera, (10, 40), (100, 140)).segments.order_by("pk")
    give(second_reviewer, second, "confirmed")
    both = {"verdict": "false_alarm", "segments": [{"id": first.pk}, {"id": second.pk}]}
    assert reviewer.post("/api/v1/segments/verdicts/", both).status_code == 409
    assert [each["verdict"] for each in listed(reviewer)] == [None, "confirmed"]
    assert second_reviewer.post("/api/v1/segments/verdicts/", both).status_code == 200
    assert [each["verdict"] for each in listed(reviewer)] == ["false_alarm", "false_alarm"]


def test_a_bulk_verdict_cannot_reach_another_camera(reviewer, segment, other_camera):
    foreign = scored_clip(other_camera, (10, 40)).segments.get()
    both = {"verdict": "confirmed", "segments": [{"id": segment.pk}, {"id": foreign.pk}]}
    assert reviewer.post("/api/v1/segments/verdicts/", both).status_code == 404
    foreign.refresh_from_db()
    assert foreign.verdict == ""


def test_a_false_alarm_quiets_like_segments_waiting_and_future_on_that_camera_alone(
    camera, other_camera, admin, segment
):
    waiting = scored_clip(camera, (10, 40, CYCLIST), (100, 140, VAN), (200, 240, CYCLIST, VAN))
    elsewhere = scored_clip(other_camera, (10, 40, CYCLIST))
    give(admin, segment, note="Cyclists are allowed")
    run_pending()
    future = scored_clip(camera, (50, 90, CYCLIST))

    quieted = listed(admin, quieted="true")
    assert [(each["clip"], each["first_frame"]) for each in quieted] == [(waiting.pk, 10), (future.pk, 50)]
    assert {(each["quieted_by"]["id"], each["quieted_by"]["note"]) for each in quieted} == {
        (segment.pk, "Cyclists are allowed")
    }
    assert len(listed(admin, clip=elsewhere.pk)) == 1
    document = admin.get(f"/api/v1/clips/{waiting.pk}/scores/").json()
    assert [alarm["first_frame"] for alarm in document["segments"]] == [100, 200]
    assert [(alarm["first_frame"], alarm["quieted_by"]) for alarm in document["quieted"]] == [(10, segment.pk)]


@pytest.mark.parametrize("how", ["taken back", "changed", "clip deleted"])
def test_what_a_verdict_quieted_comes_back_with_its_end(camera, admin, segment, how):
    other = scored_clip(camera, (10, 40))
    give(admin, segment)
    run_pending()
    assert listed(admin, clip=other.pk) == []
    if how == "taken back":
        take_back(admin, segment)
    elif how == "changed":
        give(admin, segment, "confirmed")
    else:
        admin.delete(f"/api/v1/clips/{segment.clip_id}/")
    assert len(listed(admin, clip=other.pk)) == 1
    run_pending()
    assert len(listed(admin, clip=other.pk)) == 1


def test_like_segments_are_grouped(camera, viewer):
    scored_clip(camera, (10, 40, CYCLIST), (100, 140, VAN))
    scored_clip(camera, (200, 240, CYCLIST))
    run_pending()
    cyclist, van, second_cyclist = listed(viewer)
    assert cyclist["group"] == second_cyclist["group"] != van["group"]
    assert (cyclist["group_size"], van["group_size"]) == (2, 1)


def test_edges_snap_to_frames_and_a_missed_incident_counts_as_confirmed(reviewer, segment):
    moved = reviewer.patch(f"/api/v1/segments/{segment.pk}/", {"start": 2.03, "end": 6.0}).json()
    assert (moved["first_frame"], moved["last_frame"], moved["start"], moved["end"]) == (20, 59, 2.0, 6.0)
    assert reviewer.patch(f"/api/v1/segments/{segment.pk}/", {"end": 1}).status_code == 400
    assert reviewer.delete(f"/api/v1/segments/{segment.pk}/").status_code == 409

    missed = reviewer.post("/api/v1/segments/", {"clip": segment.clip_id, "start": 58, "end": 99}).json()
    assert (missed["verdict"], missed["origin"], missed["last_frame"], round(missed["end"], 6)) == (
        "confirmed",
        "manual",
        599,
        60,
    )
    assert reviewer.delete(f"/api/v1/segments/{missed['id']}/").status_code == 204
    assert reviewer.post("/api/v1/segments/", {"clip": segment.clip_id, "start": 61, "end": 62}).status_code == 400


def test_dismissing_a_trimmed_segment_does_not_quiet_what_was_trimmed_away(camera, reviewer):
    both = scored_clip(camera, (10, 200, CYCLIST, VAN)).segments.get()
    van = scored_clip(camera, (10, 40, VAN, CYCLIST))
    give(reviewer, both)
    run_pending()
    assert listed(reviewer, clip=van.pk) == []
    reviewer.patch(f"/api/v1/segments/{both.pk}/", {"end": 5})
    run_pending()
    assert len(listed(reviewer, clip=van.pk)) == 1


def test_marking_a_quieted_incident_as_missed_brings_its_like_back(camera, reviewer, segment):
    quick = replace(CYCLIST, pace=CYCLIST.pace + 0.1)
    wrongly_quieted, like_it = scored_clip(camera, (10, 40, quick)), scored_clip(camera, (10, 40, quick))
    give(reviewer, segment)
    run_pending()
    assert listed(reviewer, clip=like_it.pk) == []
    reviewer.post("/api/v1/segments/", {"clip": wrongly_quieted.pk, "start": 1, "end": 4})
    run_pending()
    assert len(listed(reviewer, clip=like_it.pk)) == 1


def test_normal_footage_cannot_gain_a_confirmed_incident(admin, segment):
    give(admin, segment)
    assert admin.patch(f"/api/v1/clips/{segment.clip_id}/", {"purpose": "normal"}).status_code == 200
    assert (give(admin, segment, "confirmed").status_code, take_back(admin, segment).status_code) == (409, 409)


def test_stretches_of_a_wrong_view_are_one_group(camera, viewer):
    clips = [scored_clip(camera, (0, 599)) for _ in range(3)]
    camera.segments.update(kind=Segment.WRONG_VIEW, signature=None)
    run_pending()
    assert [each["group_size"] for each in listed(viewer)] == [len(clips)] * 3

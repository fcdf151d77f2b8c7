"""Undo puts back just what was there, and never at the cost of somebody's later work."""

import pytest

from analysis.jobs.runner import run_pending
from analysis.models import AuditEvent, Grant
from tests.results import rescored, scored_clip
from tests.web.test_verdicts import give, listed

URL = "/api/v1/segments/"


def undo(client, *changed):
    return client.post(
        f"{URL}undo/", {"segments": [{key: each[key] for key in ("id", "revision")} for each in changed]}
    )


def move(client, shown, **edges):
    return client.patch(f"{URL}{shown['id']}/", {"revision": shown["revision"], **edges}).json()


def but_for_revision(*shown):
    return [each | {"revision": None} for each in shown]


@pytest.fixture
def segment(camera):
    return scored_clip(camera, (10, 40)).segments.get()


def test_a_replaced_verdict_returns_with_its_author_note_and_time(reviewer, second_reviewer, segment):
    theirs = give(reviewer, segment, "confirmed", note="Police called").json()
    mine = give(second_reviewer, segment, revision=theirs["revision"]).json()
    assert undo(reviewer, mine).json()["undone"] == []  # it is not her change
    assert undo(second_reviewer, mine).json()["undone"] == [segment.pk]
    assert but_for_revision(*listed(reviewer)) == but_for_revision(theirs)
    assert AuditEvent.objects.get(action="segment.restored").details["verdict"] == ["false_alarm", "confirmed"]
    assert undo(second_reviewer, mine).json()["undone"] == []
    undo(reviewer, theirs)
    assert listed(reviewer)[0]["verdict"] is None


def test_undo_leaves_what_another_has_changed_since_and_restores_the_rest(camera, reviewer, second_reviewer):
    one, other = scored_clip(camera, (10, 40), (100, 140)).segments.order_by("pk")
    trimmed = move(second_reviewer, give(reviewer, one, "confirmed").json(), end=3)
    assert (trimmed["verdict_by"], trimmed["moved_by"]) == ("reviewer", "second-reviewer")
    later = move(reviewer, trimmed, end=5)
    answer = undo(second_reviewer, trimmed, give(second_reviewer, other, "confirmed").json()).json()
    assert answer["undone"] == [other.pk]
    assert [(each["end"], each["verdict"]) for each in listed(reviewer)] == [(later["end"], "confirmed"), (14.1, None)]


def test_undo_puts_no_verdict_on_frames_that_rescoring_has_added(reviewer, segment):
    give(reviewer, segment)
    [taken_back] = reviewer.post(f"{URL}verdicts/", {"verdict": None, "segments": [{"id": segment.pk}]}).json()[
        "results"
    ]
    rescored(segment.clip, (10, 200))
    assert undo(reviewer, taken_back).json()["undone"] == []


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_segment_whose_edges_are_back_can_be_quieted(camera, reviewer, segment, by_hand):
    moved = move(reviewer, listed(reviewer)[0], end=3)
    give(reviewer, scored_clip(camera, (10, 40)).segments.get())
    run_pending()
    assert listed(reviewer, quieted="true") == []
    move(reviewer, moved, end=segment.end) if by_hand else undo(reviewer, moved)
    run_pending()
    assert [(each["id"], each["last_frame"], each["moved_by"]) for each in listed(reviewer, quieted="true")] == [
        (segment.pk, 40, None)
    ]


def test_a_removed_mark_returns_once_as_it_was_and_takes_its_alarm_back(camera, reviewer, second_reviewer):
    clip = scored_clip(camera)
    mark = reviewer.post(URL, {"clip": clip.pk, "start": 1, "end": 4, "note": "A fall"}).json()
    rescored(clip, (10, 39))
    [mark] = listed(reviewer)
    second_reviewer.delete(f"{URL}{mark['id']}/?revision=0")
    assert [each["origin"] for each in listed(reviewer)] == ["detected"]
    assert [undo(second_reviewer, mark | {"revision": 1}).json()["undone"] for _ in range(2)] == [[mark["id"]], []]
    [back] = listed(reviewer)
    assert all(back[name] == mark[name] for name in ("id", "start", "end", "note", "verdict_by", "verdict_at"))
    undo(reviewer, mark)
    assert [each["origin"] for each in listed(reviewer)] == ["detected"]


def test_undo_needs_the_role_still_and_puts_no_incident_in_normal_footage(admin, reviewer, segment):
    give(reviewer, segment, "confirmed")
    dismissed = give(reviewer, segment).json()
    admin.patch(f"/api/v1/clips/{segment.clip_id}/", {"purpose": "normal"})
    assert undo(reviewer, dismissed).status_code == 409
    Grant.objects.update(role="viewer")
    assert undo(reviewer, dismissed).status_code == 403
    Grant.objects.all().delete()
    assert undo(reviewer, dismissed).status_code == 404


def test_segments_are_fetched_by_their_ids(camera, viewer):
    first, _, third = scored_clip(camera, (10, 40), (100, 140), (200, 240)).segments.order_by("pk")
    assert [each["id"] for each in listed(viewer, id=f"{first.pk},{third.pk}")] == [first.pk, third.pk]
    assert viewer.get(URL, {"id": "1,x"}).status_code == 400

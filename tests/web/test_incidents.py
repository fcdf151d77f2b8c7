"""Segments join into incidents by the camera's clock, in any order, and each incident has one verdict."""

import csv
import io
import random
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection

from analysis.api import incident_serializers
from analysis.jobs.runner import run_pending
from analysis.models import Clip, Incident, Segment
from analysis.services import times
from ml.events.signature import packed, signature_of
from tests.incidents import at, event, file_at, incidents_of, judge, outline, score, sight
from tests.results import CYCLIST, VAN, scored_clip
from tests.web.test_camera_pages import browser_of
from tests.web.test_groups import BIN_BAGS
from tests.web.test_segment_lists import downloaded
from tests.web.test_verdicts import give, listed

URL = "/api/v1/incidents/"
DOWN = event(5, 45, "person_down", label="person")
RIDER, DRIVER = signature_of([CYCLIST]), signature_of([VAN])


@pytest.fixture(autouse=True)
def in_utc(camera):
    camera.time_zone = "UTC"
    camera.save()


def undo(client, incident):
    edit = {"id": incident["id"], "revision": incident["revision"]}
    return client.post(f"{URL}undo/", {"incidents": [edit]}).json()["undone"]


def test_somebody_who_lies_there_for_five_files_is_one_row_and_one_verdict(camera, reviewer):
    clips = {start: file_at(camera, start, DOWN) for start in (30, 0, 40, 20, 10)}
    [incident] = incidents_of(reviewer, camera=camera.pk)
    assert outline(reviewer) == [(5, 45, "person_down", None)] and incident["label"] == "person"
    assert [each["clip"] for each in incident["segments"]] == [clips[start].pk for start in sorted(clips)]
    assert {each["incident"] for each in listed(reviewer)} == {incident["id"]}
    assert reviewer.get(f"/api/v1/clips/{clips[20].pk}/scores/").json()["segments"][0]["incident"] == incident["id"]
    overview = reviewer.get(f"/api/v1/cameras/{camera.pk}/").json()
    assert (overview["waiting"], overview["urgent"]["person_down"]) == (1, 1)

    given = give(reviewer, clips[20].segments.get(), "confirmed", note="Ambulance called").json()
    assert {(each["verdict"], each["note"]) for each in [*listed(reviewer), *incidents_of(reviewer)]} == {
        ("confirmed", "Ambulance called")
    }
    [row] = csv.DictReader(io.StringIO(downloaded(reviewer.get(f"{URL}export.csv"))))
    assert (row["started_at"], row["clips"], row["verdict"]) == ("2025-06-20T10:00:05.000+00:00", "5", "confirmed")
    reviewer.post("/api/v1/segments/undo/", {"segments": [{"id": given["id"], "revision": given["revision"]}]})
    assert {each["verdict"] for each in [*listed(reviewer), *incidents_of(reviewer)]} == {None}


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_files_and_overlapping_exports_gives_the_incidents_of_the_whole(camera, viewer, seed):
    rng, events, time = random.Random(seed), [], 0
    while (start := time + rng.choice([2.5, 4])) < 20:
        events.append(event(start, time := min(start + rng.choice([0.5, 3, 7]), 24)))
    files = [(start, 2) for start in range(0, 24, 2)] + [(rng.randrange(12), 12)]
    for start, seconds in rng.sample(files, len(files)):
        file_at(camera, start, *events, seconds=seconds)
    assert outline(viewer) == [(each.start, each.end, "speed", None) for each in events]
    assert sum(len(each["segments"]) for each in incidents_of(viewer)) == Segment.objects.count()


def test_what_is_apart_in_time_on_another_camera_or_of_unknown_time_stays_apart(camera, other_camera, admin):
    file_at(camera, 0, event(5, 9))
    file_at(camera, 10, event(10.5, 20))
    file_at(camera, 23, event(23, 25))
    file_at(other_camera, 10, event(10, 20))
    for _ in range(2):
        scored_clip(camera, (0, 599))
    assert [len(each["segments"]) for each in incidents_of(admin)] == [1] * 6
    assert [each["ended_at"] for each in incidents_of(admin, undated="true")] == [None] * 2
    assert outline(admin, camera=camera.pk, after=at(15), before=at(23)) == [(10.5, 20, "speed", None)]


def test_an_id_that_was_merged_away_still_leads_to_its_incident_and_returns_with_a_split(camera, admin):
    file_at(camera, 0, DOWN)
    file_at(camera, 20, DOWN)
    first, second = incidents_of(admin)
    middle = file_at(camera, 10, DOWN)
    assert admin.get(f"{URL}{second['id']}/").json()["id"] == first["id"]
    assert [each["merged"] for each in incidents_of(admin, id=second["id"])] == [[second["id"]]]
    assert browser_of(admin).get(f"/incidents/{second['id']}/").url.endswith(f"id={first['id']}")
    assert judge(admin, second, "false_alarm", revision=second["revision"]).status_code == 409
    assert judge(admin, second, "confirmed").status_code == 200
    admin.delete(f"/api/v1/clips/{middle.pk}/")
    assert [(each["id"], each["verdict"]) for each in incidents_of(admin)] == [
        (each["id"], "confirmed") for each in (first, second)
    ]
    for clip in camera.clips.all():
        admin.delete(f"/api/v1/clips/{clip.pk}/")
    assert not Incident.objects.exists()


@pytest.mark.parametrize(
    ("verdicts", "joined"),
    [
        (("false_alarm", None), [(5, 25, "false_alarm")]),
        (("confirmed", "confirmed"), [(5, 25, "confirmed")]),
        (("false_alarm", "confirmed"), [(5, 10, "false_alarm"), (10, 25, "confirmed")]),
    ],
)
def test_parts_that_are_joined_later_keep_their_verdicts(camera, reviewer, verdicts, joined):
    van = event(5, 25)
    file_at(camera, 0, van)
    file_at(camera, 20, van)
    notes = [
        judge(reviewer, each, verdict, note=str(each["id"]))
        for each, verdict in zip(incidents_of(reviewer), verdicts, strict=True)
        if verdict
    ]
    file_at(camera, 10, van)
    assert [(start, end, verdict) for start, end, _, verdict in outline(reviewer)] == joined
    assert "\n".join(each["note"] for each in incidents_of(reviewer)).split() == [each.json()["note"] for each in notes]


def test_a_false_alarm_never_swallows_a_later_person_down(camera, reviewer):
    file_at(camera, 0, event(5, 10))
    judge(reviewer, *incidents_of(reviewer), "false_alarm")
    file_at(camera, 10, event(10, 20))
    second = file_at(camera, 20, event(20, 30))
    assert outline(reviewer) == [(5, 30, "speed", "false_alarm")]
    file_at(camera, 30, DOWN)
    score(second, DOWN)
    assert outline(reviewer) == [(5, 30, "speed", "false_alarm"), (20, 40, "person_down", None)]


def test_dismissed_bin_bags_go_on_as_one_incident_until_somebody_else_lies_there(camera, reviewer):
    somebody = replace(BIN_BAGS, look=packed(1 + 0.3 * (-1.0) ** np.arange(128)))
    bags, person = (replace(DOWN, signature=signature_of([each])) for each in (BIN_BAGS, somebody))
    file_at(camera, 0, bags)
    judge(reviewer, *incidents_of(reviewer), "false_alarm")
    file_at(camera, 10, bags)
    file_at(camera, 20, person)
    assert outline(reviewer) == [(5, 20, "person_down", "false_alarm"), (20, 30, "person_down", None)]


def test_neither_a_stale_verdict_nor_undo_dismisses_a_person_down_who_has_joined(camera, reviewer):
    fall = file_at(camera, 0, event(5, 10)).segments.get()
    [seen] = incidents_of(reviewer)
    judge(reviewer, seen, "false_alarm")
    confirmed = judge(reviewer, seen, "confirmed").json()
    fall.refresh_from_db()
    file_at(camera, 10, DOWN)
    assert judge(reviewer, seen, "false_alarm", revision=confirmed["revision"]).status_code == 409
    assert give(reviewer, fall, revision=fall.revision).status_code == 409
    assert undo(reviewer, confirmed) == []
    assert outline(reviewer) == [(5, 20, "person_down", "confirmed")]


def test_verdicts_conflict_go_in_bulk_and_are_undone_with_the_parts_that_came_since(camera, reviewer, second_reviewer):
    file_at(camera, 0, event(1, 2), event(5, 15))
    one, other = incidents_of(reviewer)
    theirs = judge(second_reviewer, one, "confirmed", note="Mine").json()
    both = {"verdict": "false_alarm", "incidents": [{"id": one["id"]}, {"id": other["id"]}]}
    assert reviewer.post(f"{URL}verdicts/", both).status_code == 409
    assert reviewer.delete(f"{URL}{one['id']}/verdict/").status_code == 409
    both["incidents"][0]["revision"] = theirs["revision"]
    mine = reviewer.post(f"{URL}verdicts/", both).json()["results"]
    file_at(camera, 10, event(5, 15))
    assert [undo(reviewer, each) for each in mine] == [[one["id"]], [other["id"]]]
    assert [(each["verdict_by"], each["note"]) for each in listed(reviewer)] == [
        ("second-reviewer", "Mine"),
        *[(None, "")] * 2,
    ]


@pytest.mark.parametrize("few_clips", [100, 0], ids=["at once", "by a job"])
def test_incidents_follow_a_corrected_clock(camera, admin, monkeypatch, few_clips):
    monkeypatch.setattr(times, "FEW_CLIPS", few_clips)
    monkeypatch.setattr(times, "MORE_MAY_FOLLOW", 0)
    monkeypatch.setattr("analysis.jobs.handlers.dating.AT_ONCE", 1)

    def correct(clips, offset):
        chosen = {"clips": [clip.pk for clip in clips], "clock_offset": offset}
        admin.post(f"/api/v1/cameras/{camera.pk}/correct-times/", chosen)
        run_pending()
        return [(start, end, verdict) for start, end, _, verdict in outline(admin)]

    clips = [file_at(camera, start, event(5, 15), event(100, 105)) for start in (0, 10, 100)]
    van, cyclist = incidents_of(admin)
    judge(admin, van, "false_alarm")
    assert correct(clips, 95) == [(100, 110, "false_alarm"), (195, 200, None)]
    assert correct(clips[2:], 15) == [(100, 110, "false_alarm"), (115, 120, None)]
    assert correct(clips[2:], 10) == [(100, 115, "false_alarm")]
    # The verdict was never given to the last file, so it does not leave with it.
    assert correct(clips, None) == [(5, 15, "false_alarm"), (100, 105, None)]
    assert [each["id"] for each in incidents_of(admin)] == [van["id"], cyclist["id"]]
    admin.patch(f"/api/v1/clips/{clips[1].pk}/", {"recorded_at": at(50)})
    assert [row[:2] for row in outline(admin)] == [(5, 10), (50, 55), (100, 105)]


def test_rescoring_splits_and_joins_and_normal_footage_leaves_its_incident(camera, admin):
    clips = [file_at(camera, start, event(5, 25)) for start in (0, 10, 20)]
    [whole] = incidents_of(admin)
    score(clips[1])
    assert [row[:2] for row in outline(admin)] == [(5, 10), (20, 25)]
    score(clips[1], event(5, 25))
    assert judge(admin, whole, "false_alarm").json()["id"] == whole["id"]
    admin.patch(f"/api/v1/clips/{clips[0].pk}/", {"purpose": "normal"})
    assert [judge(admin, each, "confirmed").status_code for each in incidents_of(admin)] == [409, 200]


def test_a_false_alarm_quiets_a_like_incident_but_none_that_also_shows_something_else(camera, admin):
    def crossing(start, *signatures):
        for place, signature in enumerate(signatures):
            label = {id(RIDER): "cyclist", id(DRIVER): "vehicle"}.get(id(signature))
            file_at(camera, start + 10 * place, event(start + 5, start + 15, label=label, signature=signature))

    crossing(0, RIDER, RIDER)
    crossing(100, RIDER, None)
    crossing(200, RIDER, DRIVER)
    run_pending()
    dismissed, *_ = rows = incidents_of(admin)
    assert [each["group_size"] for each in rows] == [3] * 3
    judge(admin, dismissed, "false_alarm")
    run_pending()
    crossing(300, RIDER, RIDER)
    assert [row[0] for row in outline(admin, verdict="none")] == [205]
    assert {each["quieted_by"]["incident"] for each in incidents_of(admin, quieted="true")} == {dismissed["id"]}
    admin.delete(f"{URL}{dismissed['id']}/verdict/")
    assert admin.get(f"{URL}count/?verdict=none").json() == {"count": 4}


def test_a_list_gives_the_first_segments_of_a_long_incident_and_those_asked_for(camera, viewer, monkeypatch):
    monkeypatch.setattr(incident_serializers, "LISTED_SEGMENTS", 2)
    clips = [file_at(camera, start, DOWN) for start in range(0, 50, 10)]
    [row] = incidents_of(viewer, clip=clips[4].pk)
    assert ([each["clip"] for each in row["segments"]], row["segment_count"]) == ([clips[n].pk for n in (0, 1, 4)], 5)
    assert len(viewer.get(f"{URL}{row['id']}/").json()["segments"]) == 5


def test_a_live_incident_is_decided_before_any_clip_holds_it_and_lasts_through_a_break(camera, admin):
    opened = sight(camera, event(5, 6, "person_down"), picture=b"jpeg")
    [row] = incidents_of(admin)
    assert (row["lead"], admin.get(row["thumbnail"]).content) == (None, b"jpeg")
    sight(camera, event(5, 10, "person_down"))
    assert judge(admin, row, "confirmed", revision=row["revision"]).status_code == 200
    file_at(camera, 0, DOWN, origin="stream")
    assert sight(camera, event(33, 40, "person_down"), break_began=at(10)).pk == opened.pk
    last = file_at(camera, 30, event(33, 40, "person_down"), origin="stream")
    assert outline(admin) == [(5, 40, "person_down", "confirmed")] and len(listed(admin, verdict="confirmed")) == 2
    for clip in last, Clip.objects.earliest("pk"):
        admin.delete(f"/api/v1/clips/{clip.pk}/")
    assert not (Incident.objects.exists() or camera.sightings.exists())


def test_old_segments_get_their_incidents_with_every_verdict_kept(camera, admin):
    for start in range(0, 50, 10):
        file_at(camera, start, DOWN)
    scored_clip(camera, (10, 40))
    Incident.objects.all().delete()
    for start, verdict in (10, "confirmed"), (20, "confirmed"), (30, "false_alarm"):
        Segment.objects.filter(recorded_at=at(start)).update(verdict=verdict, verdict_at=at(99), verdict_by=admin.user)
    before = [each | {"incident": None} for each in listed(admin)]
    import_module("analysis.migrations.0020_incidents_of_old_segments").join_segments(
        apps, SimpleNamespace(connection=connection)
    )
    assert [each | {"incident": None} for each in listed(admin)] == before
    assert [(each["segment_count"], each["verdict"]) for each in incidents_of(admin)] == [
        *[(1, None)] * 2,
        (2, "confirmed"),
        (1, "false_alarm"),
        (1, None),
    ]

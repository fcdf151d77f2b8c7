"""A group is exactly what a false alarm covers, and stays so through rescoring and deletion."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.jobs.runner import run_pending
from analysis.models import Segment
from analysis.services import feedback
from ml.events.signature import packed, tracks_of
from tests.results import CYCLIST, VAN, rescored, scored_clip
from tests.web.test_verdicts import give, listed, take_back

RUNNER = replace(CYCLIST, label="person")
BIN_BAGS = replace(RUNNER, kind="person_down", look=packed(np.ones(128)))


def segments_with(camera, *tracks):
    return [scored_clip(camera, (10, 40, track)).segments.get() for track in tracks]


def quieted(client):
    return [each["id"] for each in listed(client, quieted="true")]


def test_a_false_alarm_on_any_member_quiets_its_group_and_no_more(camera, admin, monkeypatch):
    monkeypatch.setattr(feedback, "GROUPED_AT_ONCE", 2)
    runners = [replace(RUNNER, pace=pace) for pace in (0.9, 0.6, 1.2, 1.4, 1.6)]
    segments = segments_with(camera, *runners, CYCLIST, replace(CYCLIST, label=None))
    scored_clip(camera, (10, 40, CYCLIST, VAN))
    run_pending()
    rows = listed(admin)
    assert [row["group_size"] for row in rows] == [3, 3, 3, 2, 2, 1, 1, 1]
    for segment, row in zip(segments, rows, strict=False):
        give(admin, segment)
        run_pending()
        assert quieted(admin) == [each["id"] for each in rows if each["group"] == row["group"] and each != row]
        take_back(admin, segment)


def test_a_dismissed_cyclist_quiets_no_runner_even_before_any_job_has_run(camera, admin):
    give(admin, *segments_with(camera, CYCLIST))
    _, cyclist = segments_with(camera, RUNNER, CYCLIST)
    assert quieted(admin) == [cyclist.pk]


def test_dismissed_bin_bags_hide_no_person_down_who_looks_different_or_lies_elsewhere(camera, admin):
    give(admin, *segments_with(camera, BIN_BAGS))
    somebody = replace(BIN_BAGS, look=packed(1 + 0.3 * (-1.0) ** np.arange(128)))
    again, *_ = segments_with(camera, BIN_BAGS, somebody, replace(BIN_BAGS, x=0.7))
    run_pending()
    assert quieted(admin) == [again.pk]


def test_what_is_as_like_a_confirmed_incident_is_never_quieted(camera, admin):
    faster = replace(CYCLIST, pace=1.1)
    dismissed, confirmed, like_dismissed, _ = segments_with(camera, CYCLIST, faster, CYCLIST, faster)
    give(admin, dismissed)
    give(admin, confirmed, "confirmed")
    run_pending()
    later, _ = segments_with(camera, CYCLIST, faster)
    assert quieted(admin) == [like_dismissed.pk, later.pk]
    give(admin, like_dismissed, "confirmed")
    run_pending()
    assert quieted(admin) == []


@pytest.mark.parametrize("how", ["deleted", "no longer flagged", "another thing now"])
def test_a_verdict_outlasts_the_leader_of_its_group(camera, admin, how):
    leader, dismissed, waiting = segments_with(camera, CYCLIST, CYCLIST, CYCLIST)
    give(admin, dismissed)
    run_pending()
    if how == "deleted":
        admin.delete(f"/api/v1/clips/{leader.clip_id}/")
    else:
        rescored(leader.clip, *[(10, 40, VAN)] * (how == "another thing now"))
    later, _ = segments_with(camera, CYCLIST, VAN)
    assert quieted(admin) == [waiting.pk, later.pk]
    run_pending()
    assert quieted(admin) == [waiting.pk, later.pk]
    assert set(Segment.objects.filter(pk__in=quieted(admin)).values_list("group", flat=True)) == {dismissed.pk}


def test_a_verdict_of_version_1_takes_the_label_that_rescoring_finds(camera, admin):
    dismissed, cyclist = segments_with(camera, CYCLIST, CYCLIST)
    old = {"kind": "speed", "x": 0.5, "y": 0.5, "width": 0.1, "height": 0.1, "heading": 0.0, "excess": [1.0, 1.0, 0.5]}
    Segment.objects.filter(pk=dismissed.pk).update(signature={"version": 1, "movers": [old]})
    give(admin, dismissed)
    run_pending()
    assert quieted(admin) == []
    rescored(dismissed.clip, (10, 40, CYCLIST))
    run_pending()
    assert quieted(admin) == [cyclist.pk]


def test_a_verdict_does_not_pass_to_another_thing_that_rescoring_finds_at_the_same_time(camera, admin):
    dismissed, _ = segments_with(camera, CYCLIST, VAN)
    give(admin, dismissed)
    rescored(dismissed.clip, (10, 40, VAN))
    run_pending()
    dismissed.refresh_from_db()
    assert quieted(admin) == [] and tracks_of(dismissed.signature) == [CYCLIST]


def test_a_verdict_covers_nothing_in_another_view(camera, admin):
    dismissed, same_view, new_view = segments_with(camera, BIN_BAGS, BIN_BAGS, BIN_BAGS)
    give(admin, dismissed)
    run_pending()
    former = camera.former_views.create(zones=[], tuning_revision=0)
    camera.clips.exclude(pk=new_view.clip_id).update(former_view=former)
    segments_with(camera, BIN_BAGS)
    run_pending()
    assert quieted(admin) == [same_view.pk]

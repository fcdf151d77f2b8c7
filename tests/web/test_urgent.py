"""A segment's label, and a person down or a left object, which nobody may overlook."""

import csv
import io
import uuid

import cv2
import numpy as np
import pytest
from django.db import transaction

from analysis import storage
from analysis.jobs.runner import run_pending
from analysis.models import Clip
from analysis.renders import thumbnail_key
from analysis.services.clips import lock_clip
from analysis.services.results import publish_result
from ml.formats.result import Boxes, Result, Segment
from tests.alerting import add, receiver, send_due  # noqa: F401
from tests.clips import walkway
from tests.results import RATE, scored_clip, upload
from tests.web.test_all_clear import page_of, rows_of
from tests.web.test_camera_pages import browser_of
from tests.web.test_learning import camera_of
from tests.web.test_rescoring import alarms_heard, spans
from tests.web.test_segment_lists import downloaded

DOWN, LEFT, FAST = ("person_down", "person", 0.6), ("left_object", "luggage", 0.7), ("speed", None, 0.99)


def judged(clip, *alarms, **facts):
    """Give the clip a result. An alarm is (first frame, last frame, kind, label, peak)."""
    scores, segments = np.full(clip.frames, 0.1, np.float32), []
    for first, last, kind, label, peak in alarms:
        scores[first : last + 1] = peak
        segments.append(Segment(first, last, first / RATE, (last + 1) / RATE, peak, first, kind, kind, label=label))
    facts = {"notes": [], "times": np.arange(clip.frames) / RATE, "scores": scores, "segments": segments} | facts
    result, key = Result(clip.width, clip.height, 0.5, **facts), f"{clip.folder}/{uuid.uuid4().hex}"
    with storage.scratch() as scratch:
        result.save(scratch / "result")
        storage.put(scratch / "result", key)
    with transaction.atomic():
        clip = lock_clip(clip)
        publish_result(clip=clip, result=result, key=key, tuning_revision=clip.camera.tuning_revision)
    return clip


def new_clip(camera, name, *alarms, **facts):
    size = {"width": 360, "height": 240, "frames": 600, "duration": 60, "size": 1}
    clip = Clip.objects.create(camera=camera, name=name, sha256=uuid.uuid4().hex, status="done", **size)
    return judged(clip, *alarms, **facts)


def decide(client, segment, verdict, **more):
    return client.put(f"/api/v1/segments/{segment.pk}/verdict/", {"verdict": verdict, **more})


def test_labels_are_listed_filtered_and_exported(camera, viewer):
    new_clip(camera, "a", (10, 40, *FAST), (100, 140, *DOWN), caveat="The file is cut short")

    def labels(**filters):
        return [row["label"] for row in viewer.get("/api/v1/segments/", filters).json()["results"]]

    assert (labels(), labels(label="person"), labels(label="none")) == ([None, "person"], ["person"], [None])
    assert viewer.get("/api/v1/segments/", {"label": "dragon"}).status_code == 400
    text = downloaded(viewer.get("/api/v1/segments/export.csv", {"label": "person"}))
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["kind"], row["label"], row["clip_caveat"]) == ("person_down", "person", "The file is cut short")


def test_a_person_down_leads_the_queue_the_row_and_the_camera_until_it_is_dismissed(camera, reviewer):
    clip = new_clip(camera, "a", (10, 40, *FAST), (100, 140, *LEFT), (200, 240, *DOWN))
    kinds, url = [], "/api/v1/segments/?ordering=-urgency&limit=1"
    while url:
        page = reviewer.get(url).json()
        kinds, url = [*kinds, page["results"][0]["kind"]], page["next"]
    assert kinds == ["person_down", "left_object", "speed"]
    assert '<select name="ordering" aria-label="Order">\n    <option value="-urgency">' in (
        browser_of(reviewer).get("/queue/").text
    )
    row = rows_of(reviewer, camera)["a"]
    assert row.index("Person down") < row.index("Left object") < row.index("3 to review")
    assert camera_of(reviewer, camera)["urgent"] == {"person_down": 1, "left_object": 1}
    assert "Person down" in browser_of(reviewer).get("/").text

    decide(reviewer, clip.segments.get(kind="person_down"), "false_alarm")
    assert "Person down" not in page_of(reviewer, camera, "clips/")


def test_a_person_down_leads_its_message_the_digest_and_the_webhooks(camera, admin, receiver):  # noqa: F811
    add(admin, f"json://{receiver.address}/chat", kind="apprise")
    add(admin, f"{receiver.url}/hook")
    for number in range(12):
        new_clip(camera, f"fast {number}", (10, 40, *FAST))
    new_clip(camera, "bag", (10, 40, *LEFT))
    clip = new_clip(camera, "fall", *[(first, first + 9, *FAST) for first in range(0, 300, 50)], (400, 500, *DOWN))
    send_due()
    [digest] = [each.json for each in receiver.received if each.path == "/chat"]
    assert digest["title"] == "Gate: Person down and 6 other incidents in fall (+13)"
    assert digest["message"].splitlines()[1].endswith("person_down")
    assert digest["message"].index(f"/incidents/{clip.segments.get(kind='person_down').incident_id}/") < digest[
        "message"
    ].index("Left object in bag")
    hooks = [each.json["data"]["segment"] for each in receiver.received if each.path == "/hook"]
    assert [(each["kind"], each["label"]) for each in hooks[:3]] == [DOWN[:2], LEFT[:2], FAST[:2]]


def test_rescoring_alerts_for_what_turns_urgent_and_only_once(camera, reviewer):
    clip = scored_clip(camera, (10, 40))
    seen = clip.segments.get()
    with alarms_heard() as heard:
        judged(clip, (10, 40, *DOWN), (100, 140, *LEFT), (200, 240, *FAST))
        assert sorted(heard) == [10, 100]
        assert decide(reviewer, seen, "false_alarm", revision=seen.revision).status_code == 409
        judged(clip, (5, 15, *FAST), (20, 60, *DOWN), (100, 140, *LEFT))
        assert sorted(heard) == [10, 100]
        judged(clip, (20, 60, *DOWN), (101, 140, *DOWN))
    assert sorted(heard) == [10, 100, 101]


def test_a_result_by_motion_only_takes_no_person_down_away(camera):
    clip = new_clip(camera, "a", (10, 40, *DOWN), (100, 140, *FAST))
    down = clip.segments.get(kind="person_down")
    with alarms_heard() as heard:
        assert spans(judged(clip, (5, 15, *FAST), caveat="Motion only")) == [(5, 15, ""), (10, 40, "")]
        assert judged(clip, (10, 40, *DOWN)).segments.get() == down
    assert heard == [] and spans(judged(clip)) == []


@pytest.mark.parametrize("verdict", ["false_alarm", "confirmed"])
def test_only_a_verdict_on_its_own_kind_stands_for_an_urgent_alarm(camera, reviewer, verdict):
    clip = scored_clip(camera, (10, 40))
    decide(reviewer, clip.segments.get(), verdict)
    with alarms_heard() as heard:
        assert spans(judged(clip, (10, 40, *DOWN))) == [(10, 40, verdict), (10, 40, "")]
        decide(reviewer, clip.segments.get(verdict=""), "confirmed")
        assert spans(judged(clip, (10, 42, *DOWN))) == [(10, 40, verdict), (10, 40, "confirmed")]
    assert heard == [10]


def test_the_thumbnail_of_a_person_down_is_a_close_up_and_stands_for_the_clip(camera, admin, tmp_path):
    clip = upload(admin, camera, walkway(tmp_path / "a.mp4", seconds=1)).json()["id"]
    run_pending()
    clip = Clip.objects.get(pk=clip)
    far_off = Boxes(*np.array([[2, 400, 5, 24, 12, 0.9]]).T)

    def box_width(*alarm):
        segment = judged(clip, (2, 8, *alarm), boxes=far_off).segments.get()
        answer = admin.get(f"/api/v1/segments/{segment.pk}/thumbnail/")
        blue, green, red = cv2.imdecode(np.frombuffer(storage.fetch(thumbnail_key(segment)).read_bytes(), "u1"), 1).T
        assert answer.status_code == 200
        return np.ptp(np.nonzero(red.astype(int) - np.maximum(blue, green) > 70)[0])

    assert box_width(*DOWN) > 60
    assert f"/segments/{clip.segments.get().pk}/thumbnail/" in rows_of(admin, camera)["a.mp4"]

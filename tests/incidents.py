"""Made-up recordings for tests in process: dated files with chosen alarms, and what a live camera reports."""

import uuid
from datetime import UTC, datetime, timedelta

from django.db import transaction

from analysis.locks import lock_camera
from analysis.models import Clip
from analysis.services import sightings
from ml.formats.result import Segment
from tests.results import RATE, publish

START = datetime(2025, 6, 20, 10, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


def event(start, end, kind="speed", peak=0.9, label=None, signature=None):
    """From and to these seconds after START."""
    return Segment(0, 0, start, end, peak, 0, f"Because of {kind}", kind, signature, label)


def score(clip, *events):
    """Give the clip a result with the parts of these events that lie in it."""
    began, segments = (clip.recorded_at - START).total_seconds(), []
    for each in events:
        first, stop = max(round((each.start - began) * RATE), 0), min(round((each.end - began) * RATE), clip.frames)
        if first < stop:
            frames = {"first_frame": first, "last_frame": stop - 1, "peak_frame": first}
            segments.append(Segment(**vars(each) | frames | {"start": first / RATE, "end": stop / RATE}))
    return publish(clip, segments)


def file_at(camera, start, *events, seconds=10, **fields):
    moment = at(start)
    size = {"width": 360, "height": 240, "frames": seconds * RATE, "duration": seconds, "size": 1}
    names = dict.fromkeys(("name", "path"), f"{moment:%Y%m%d_%H%M%S}.mp4")
    dated = {"recorded_at": moment, "time_source": "name"}
    clip = Clip.objects.create(
        camera=camera, sha256=uuid.uuid4().hex, status="done", **size, **names, **dated, **fields
    )
    return score(clip, *events)


@transaction.atomic
def sight(camera, seen, **more):
    camera = lock_camera(camera.pk)
    return sightings.report(camera=camera, seen=seen, started_at=at(seen.start), ended_at=at(seen.end), **more)


def incidents_of(client, **filters):
    answer = client.get("/api/v1/incidents/", filters)
    assert answer.status_code == 200, answer.content
    return answer.json()["results"]


def outline(client, **filters):
    """Each incident's start and end in seconds, its kind and its verdict."""

    def seconds(moment):
        return round((datetime.fromisoformat(moment) - START).total_seconds(), 1)

    rows = incidents_of(client, **filters)
    return [(seconds(row["started_at"]), seconds(row["ended_at"]), row["kind"], row["verdict"]) for row in rows]


def judge(client, incident, verdict, **more):
    return client.put(f"/api/v1/incidents/{incident['id']}/verdict/", {"verdict": verdict, **more})

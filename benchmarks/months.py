"""A camera with weeks of one-minute clips, for benchmarks.camera_timeline. This runs inside a site's shell."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from django.db.models import OuterRef, Subquery

from analysis import storage
from analysis.models import Camera, Clip, Incident, Segment
from analysis.services import activity
from ml.formats.activity import Activity
from ml.video.stills import still_at, to_jpeg
from tests.browser.staging import result_with

RESULTS = 10  # files that the clips share, which is more than the server keeps open
INCIDENT_EVERY = 6  # clips, which is the default budget of false alarms


def fill(video: str, clips: int, rate: int, size: tuple[int, int], first: float) -> int:
    """All the clips share one video, which a browser cannot tell, since each has its own address."""
    camera, random = Camera.objects.create(name="Weeks", time_zone="Europe/Berlin"), np.random.default_rng(0)
    with storage.scratch() as scratch:
        (scratch / "poster").write_bytes(to_jpeg(still_at(Path(video), 0, 480)))
        storage.put(scratch / "poster", "clips/shared/poster")
    storage.put(Path(video), "clips/shared/video")
    result = result_with([(10 * rate, 14 * rate, 0.9, "cyclist")], 60 * rate, rate)
    result.width, result.height = size
    for number in range(RESULTS):
        with storage.scratch() as scratch:
            result.save(scratch / "result")
            storage.put(scratch / "result", f"clips/shared/{number}")

    same = {"size": 1, "status": "done", "playback": "ready", "playback_key": "clips/shared/video", "revision": 1}
    same |= {"poster_key": "clips/shared/poster"}
    same |= {"width": size[0], "height": size[1], "frames": 60 * rate, "duration": 60, "footage_seconds": 60}
    rows = []
    for number in range(clips):
        start = datetime.fromtimestamp(first + 60 * number, UTC)
        own = {"name": f"{start:%Y%m%d%H%M%S}.mp4", "sha256": uuid.uuid4().hex * 2, "recorded_at": start}
        rows.append(Clip(camera=camera, result_key=f"clips/shared/{number % RESULTS}", **own, **same))
        busy = 0.05 + np.sin(np.pi * start.hour / 24) ** 4
        activity.note(rows[-1], Activity(np.arange(0.0, 61, 5), random.poisson(busy, 12)))
    flagged = Clip.objects.bulk_create(rows, 500)[::INCIDENT_EVERY]

    said = {"camera": camera, "peak": 0.9, "length": 4, "kind": "speed", "label": "cyclist", "reason": "a cyclist"}
    spans = [(clip.moment_at(10), clip.recorded_at + timedelta(seconds=14)) for clip in flagged]
    incidents = Incident.objects.bulk_create([Incident(started_at=a, ended_at=b, **said) for a, b in spans], 500)
    where = {"first_frame": 10 * rate, "last_frame": 14 * rate, "peak_frame": 12 * rate}
    where |= {"start": 10, "end": 14, "peak_time": 12}
    parts = zip(flagged, incidents, strict=True)
    segments = [Segment(clip=clip, incident=each, recorded_at=each.started_at, **said, **where) for clip, each in parts]
    Segment.objects.bulk_create(segments, 500)
    Incident.objects.update(lead=Subquery(Segment.objects.filter(incident=OuterRef("pk")).values("pk")))
    return camera.pk

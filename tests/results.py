"""Clips for tests in process: uploaded, or made up with a chosen result."""

import uuid

import numpy as np
from django.db import transaction

from analysis import storage
from analysis.models import Clip
from analysis.services.clips import lock_clip
from analysis.services.results import publish_result
from ml.events.signature import OddTrack, signature_of
from ml.formats.result import Result, Segment

RATE = 10
CYCLIST = OddTrack(kind="speed", x=0.5, y=0.5, width=0.12, height=0.14, pace=0.9, label="cyclist")
VAN = OddTrack(kind="speed", x=0.5, y=0.5, width=0.5, height=0.3, pace=0.9, label="vehicle")


def upload(client, camera, path, **more):
    with path.open("rb") as file:
        return client.post("/api/v1/clips/", {"camera": camera.pk, "file": file, **more}, format="multipart")


def scored_clip(camera, *alarms, frames=600, name="clip.mp4", **options):
    """An alarm is (first frame, last frame, *tracks). The clip has no video."""
    clip = Clip.objects.create(
        camera=camera,
        name=name,
        sha256=uuid.uuid4().hex,
        size=1,
        status=Clip.Status.DONE,
        width=360,
        height=240,
        frames=frames,
        duration=frames / RATE,
        footage_seconds=frames / RATE,
    )
    return rescored(clip, *alarms, **options)


def rescored(clip, *alarms, peak=0.9, provisional=False):
    segments = []
    for first, last, *tracks in alarms:
        signature = signature_of(tracks or [CYCLIST])
        segments.append(Segment(first, last, first / RATE, (last + 1) / RATE, peak, first, "Fast", "speed", signature))
    return publish(clip, segments, provisional=provisional)


def publish(clip, segments, provisional=False):
    scores = np.full(clip.frames, 0.1, np.float32)
    for each in segments:
        scores[each.first_frame : each.last_frame + 1] = each.peak
    result = Result(360, 240, 0.5, [], np.arange(clip.frames) / RATE, scores, segments, provisional=provisional)
    key = f"{clip.folder}/{uuid.uuid4().hex}"
    with storage.scratch() as scratch:
        result.save(scratch / "result")
        storage.put(scratch / "result", key)
    with transaction.atomic():
        clip = lock_clip(clip)
        publish_result(clip=clip, result=result, key=key, tuning_revision=clip.camera.tuning_revision)
    return clip

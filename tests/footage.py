"""Dated clips with a chosen result, for tests in process that need no scorer."""

import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
from django.db import transaction

from analysis import storage
from analysis.models import Clip
from analysis.services.clips import lock_clip
from analysis.services.results import publish_result
from ml.events.signature import signature_of
from ml.formats.result import Boxes, Result, Segment
from tests.results import CYCLIST

SATURDAY = datetime(2026, 3, 7, 9, 0, tzinfo=UTC)
BOX = (8, 8, 32, 28)


def dated_clip(camera, start, seconds, *alarms, video=None, rate=10, kind="speed", peak=0.9, size=(96, 64), **facts):
    """It begins `start` seconds after SATURDAY, or at an unknown time. An alarm is (from, until) in seconds."""
    frames, began = round(seconds * rate), None if start is None else SATURDAY + timedelta(seconds=start)
    facts = {"name": video.name if video else "clip.mp4", "status": Clip.Status.DONE, "movement": 0} | facts
    clip = Clip.objects.create(
        camera=camera,
        recorded_at=began,
        given_at=began,
        sha256=storage.checksum(video) if video else uuid.uuid4().hex,
        size=video.stat().st_size if video else 1,
        width=size[0],
        height=size[1],
        frames=frames,
        duration=seconds,
        footage_seconds=seconds,
        **facts,
    )
    scores, segments = np.full(frames, 0.1, np.float32), []
    for since, until in alarms:
        first, stop = round(since * rate), round(until * rate)
        scores[first:stop] = peak
        segments.append(Segment(first, stop - 1, since, until, peak, first, "Fast", kind, signature_of([CYCLIST])))
    flagged = np.flatnonzero(scores > 0.5)
    boxes = Boxes(flagged, *(np.full(len(flagged), value) for value in (*BOX, peak)))
    with storage.scratch() as scratch:
        if video:
            (scratch / "video").write_bytes(video.read_bytes())
            storage.put(scratch / "video", clip.original_key)
        if not alarms:
            return clip
        Result(*size, 0.5, [], np.arange(frames) / rate, scores, segments, boxes).save(scratch / "result")
        storage.put(scratch / "result", f"{clip.folder}/result")
    with transaction.atomic():
        clip = lock_clip(clip)
        publish_result(
            clip=clip, result=Result.load(storage.fetch(key := f"{clip.folder}/result")), key=key, tuning_revision=0
        )
    return clip

"""Cameras whose clips have chosen results and a real video, so that tests know just what a review page must show.

This runs inside a site's shell: see `tests.browser.reviewing.stage`.
"""

import shutil
import uuid

import numpy as np
from django.db import transaction

from analysis import storage
from analysis.models import Camera, Clip
from analysis.services.clips import lock_clip
from analysis.services.results import publish_result
from ml.events.signature import OddTrack, signature_of
from ml.formats.result import Boxes, Result, Segment

WIDTH, HEIGHT = 96, 64
THRESHOLD = 0.5
# No two of these are alike, so a verdict on one quiets none of the others.
TRACKS = {
    "cyclist": OddTrack(kind="speed", x=0.5, y=0.5, width=0.12, height=0.14, label="cyclist"),
    "van": OddTrack(kind="size", x=0.5, y=0.5, width=0.6, height=0.4, label="vehicle"),
    "runner": OddTrack(kind="speed", x=0.5, y=0.5, width=0.02, height=0.05, label="person"),
    "stray": OddTrack(kind="direction", x=0.1, y=0.1, width=0.05, height=0.14, heading=3),
}


def result_with(alarms, frames, rate, **facts):
    """An alarm is (first frame, last frame, peak, track). A box's x is its frame's number modulo 50."""
    scores = np.random.default_rng(0).uniform(0.05, 0.25, frames).astype(np.float32)
    segments, boxed = [], [np.zeros(0, int)]
    for first, last, peak, name in alarms:
        middle = (first + last) // 2
        scores[first : last + 1] = (THRESHOLD + peak) / 2
        scores[middle] = peak
        track = TRACKS[name]
        span = (first, last, first / rate, (last + 1) / rate)
        segments.append(Segment(*span, peak, middle, f"a {name}", track.kind, signature_of([track])))
        boxed.append(np.arange(first, last + 1))
    frame = np.concatenate(boxed)
    same = np.ones(len(frame))
    boxes = Boxes(frame, frame % 50, 20 * same, 16 * same, 24 * same, scores[frame])
    return Result(WIDTH, HEIGHT, THRESHOLD, [], np.arange(frames) / rate, scores, segments, boxes, **facts)


def add_clip(camera, video, *, name, frames, rate, alarms=(), result=None, row=None, start=None):
    """`result` and `row` hold further fields of the Result and of the Clip. `start` is its time, in ISO 8601."""
    size = {"size": 1, "width": WIDTH, "height": HEIGHT, "frames": frames, "duration": frames / rate}
    size["footage_seconds"] = size["duration"]
    size["recorded_at"] = start
    clip = Clip.objects.create(camera=camera, name=name, sha256=uuid.uuid4().hex, status=Clip.Status.DONE, **size)
    scored = result_with(alarms, frames, rate, **(result or {}))
    with storage.scratch() as scratch:
        scored.save(scratch / "result")
        storage.put(scratch / "result", f"{clip.folder}/result")
        shutil.copyfile(video, scratch / "video")
        storage.put(scratch / "video", clip.original_key)
    with transaction.atomic():
        publish_result(clip=lock_clip(clip), result=scored, key=f"{clip.folder}/result", tuning_revision=0)
    playback = {"playback": Clip.Playback.READY, "playback_key": clip.original_key}
    Clip.objects.filter(pk=clip.pk).update(**playback | (row or {}))
    return clip.pk


def add_cameras(video, cameras):
    """`cameras` maps a key to a list of `add_clip`'s options. Gives each key's camera and clip ids."""
    staged = {}
    for key, clips in cameras.items():
        camera = Camera.objects.create(name=f"{key} {uuid.uuid4().hex[:6]}")
        staged[key] = {"camera": camera.pk, "clips": [add_clip(camera, video, **options) for options in clips]}
    return staged

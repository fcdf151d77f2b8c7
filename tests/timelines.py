"""Clips at chosen moments, with chosen activity and no files."""

import uuid
from datetime import UTC, datetime, timedelta

import numpy as np

from analysis.models import Clip
from analysis.services import activity
from ml.formats.activity import NO_FOOTAGE, Activity

START = datetime(2025, 6, 20, 10, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=float(seconds))


def recorded(camera, start, counts, **facts):
    """A clip with no files, in which so many things move in each second."""
    counts = np.array(counts)
    lengths = {"duration": len(counts), "footage_seconds": (counts != NO_FOOTAGE).sum()}
    facts = {"status": "done", "playback": "ready", "recorded_at": at(start)} | lengths | facts
    clip = Clip(camera=camera, name="clip.mp4", sha256=uuid.uuid4().hex, size=1, **facts)
    activity.note(clip, Activity(np.arange(len(counts) + 1.0), counts))
    clip.save()
    return clip

"""Search entries with chosen paths and looks, and drawn clips that are ready to be indexed."""

import shutil
import uuid
from datetime import UTC, datetime

import cv2
import numpy as np
from django.db import transaction

from analysis import storage
from analysis.models import Clip
from analysis.services import indexing
from analysis.services.clips import lock_clip
from analysis.services.results import publish_result
from ml import pipeline
from ml.formats.features import Features
from ml.formats.result import Result
from ml.search.entries import WIDTH, Entry

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)
JPEG = cv2.imencode(".jpg", np.full((8, 8, 3), 128, np.uint8))[1].tobytes()


def look(seed):
    vector = np.random.default_rng(seed).normal(size=WIDTH).astype(np.float32)
    return vector / np.linalg.norm(vector)


def entry(passage=0, *, start=0.0, box=(0.2, 0.2, 0.3, 0.5), vector=None, label="person"):
    """A second of something at one place. Unless told, each passage looks unlike any other."""
    path = np.array([(start + step, *box) for step in (0, 0.5, 1)])
    return Entry(passage, path, path[1], 1.0, JPEG, vector=look(passage) if vector is None else vector, label=label)


def add_tracks(clip, entries):
    tracks = indexing.tracks_of(clip, entries)
    merges = indexing.place(clip, tracks)
    with transaction.atomic():
        indexing.publish(clip, tracks, merges)
    return tracks


def read_clip(camera, video, *, at=None, purpose="review"):
    """A clip as reading leaves it, with nothing flagged. It costs no scoring."""
    row = {"name": video.name, "sha256": uuid.uuid4().hex, "size": 1, "purpose": purpose, "status": "done"}
    clip = Clip(camera=camera, given_at=at, recorded_at=at, playback="ready", **row)
    clip.playback_key, clip.feature_keys = clip.original_key, {"tracks": f"{clip.folder}/tracks"}
    clip.poster_key = f"{clip.folder}/poster.jpg"
    with storage.scratch() as scratch:
        facts = pipeline.extract(video, scratch / "tracks")
        times = Features(scratch / "tracks").times
        result = Result(facts.width, facts.height, 0.5, [], times, np.zeros(len(times), np.float32))
        result.save(scratch / "result")
        shutil.copyfile(video, scratch / "original")
        cv2.imwrite(str(scratch / "poster.jpg"), np.full((facts.height, facts.width, 3), 128, np.uint8))
        for name in ("tracks", "result", "original", "poster.jpg"):
            storage.put(scratch / name, f"{clip.folder}/{name}")
    clip.width, clip.height, clip.frames, clip.duration = facts.width, facts.height, facts.frames, facts.duration
    with transaction.atomic():
        clip.save()
        if purpose == "review":
            publish_result(clip=lock_clip(clip), result=result, key=f"{clip.folder}/result", tuning_revision=0)
    return clip

"""Runs inside a site's shell, for test_box_sync."""

from dataclasses import replace

import cv2
import numpy as np
from django.db import transaction

from analysis import storage
from analysis.models import Clip
from analysis.services.clips import lock_clip
from analysis.services.results import publish_result
from ml.formats.result import Boxes, Result
from ml.video.reader import open_video


def box_the_squares(camera):
    """Keep each clip's scored times, and give every frame a box around what is white in it."""
    for clip in Clip.objects.filter(camera=camera):
        with open_video(storage.fetch(clip.original_key)) as video:
            squares = [cv2.boundingRect((frame.luma(video.height) > 128).astype(np.uint8)) for frame in video]
        boxes = Boxes(np.arange(len(squares)), *np.array(squares).T, np.ones(len(squares)))
        result = replace(Result.load(storage.fetch(clip.result_key)), boxes=boxes, segments=[])
        key = f"{clip.folder}/squares"
        with storage.scratch() as scratch:
            result.save(scratch / "result")
            storage.put(scratch / "result", key)
        with transaction.atomic():
            publish_result(clip=lock_clip(clip), result=result, key=key, tuning_revision=clip.tuning_revision)

"""Makes clips of a live camera's files. The same file always gives the same clip, so a crash doubles none."""

import logging
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import av

from analysis import signals, storage
from analysis.live import spools
from analysis.live.recorder import Part
from analysis.locks import Gone
from analysis.models import Camera, Clip
from analysis.services import readings, trash
from analysis.services.clips import add_clip
from analysis.services.results import publish_result
from analysis.storage.room import require_room
from analysis.storage.temporary import link_or_copy
from ml.scorers.names import SCORERS
from ml.tracking.activity import measure_activity
from ml.video.spool import to_mp4

logger = logging.getLogger(__name__)


def file_part(camera_id: int, part: Part) -> None:
    if part.path.exists():
        _file(camera_id, part.path, part)
    part.features.unlink(missing_ok=True)


def recover(folder: spools.Folder) -> None:
    """What a process left when it died or let go of the camera."""
    for spool in folder.spools():
        _file(folder.camera_id, spool)
    shutil.rmtree(folder.path)


def _file(camera_id: int, spool: Path, part: Part | None = None) -> None:
    if camera := Camera.objects.filter(pk=camera_id).first():
        require_room(spool.stat().st_size)
        with suppress(Gone), storage.scratch() as scratch:
            try:
                spooled = to_mp4(spool, mp4 := scratch / "clip.mp4")
            except av.FFmpegError as error:
                if isinstance(error, OSError):
                    raise
                kept = spool.rename(spool.parent.with_name(f"{camera_id}-{spool.stem}.damaged"))
                logger.error("No clip could be made of %s (%s). It is left there.", kept, error)
                return
            if spooled:
                is_read = part and part.reading and part.reading.facts.frames == spooled.frames
                _add(camera, mp4, spooled.started_at, part if is_read else None)
    spool.unlink()


def _add(camera: Camera, mp4: Path, started_at: datetime, part: Part | None) -> None:
    """With the part's reading it is done at once, and otherwise an ordinary job reads it."""
    name = f"{started_at.astimezone(camera.zone):%Y-%m-%d %H.%M.%S}.mp4"
    facts: dict[str, Any] = {
        "name": name,
        "purpose": Clip.Purpose.REVIEW,
        "origin": Clip.Origin.STREAM,
        "recorded_at": started_at,
    }
    if not (part and (reading := part.reading)):
        add_clip(camera=camera, source=mp4, user=None, **facts)
        return
    draft, kind = Clip(), SCORERS[reading.scorer]
    features_key, result_key = f"{draft.folder}/{kind}", f"{draft.folder}/result"
    moved = measure_activity(part.features)
    reading.result.save(result := mp4.with_name("result"))

    def publish(clip: Clip) -> None:
        trash.claim([features_key, result_key])
        readings.note_facts(clip, reading.facts, moved)
        clip.feature_keys = {kind: features_key}
        publish_result(clip=clip, result=reading.result, key=result_key, tuning_revision=reading.tuning_revision)
        signals.clip_finished.send(Clip, clip=clip)

    try:
        for key, path in (features_key, link_or_copy(part.features, mp4.with_name(kind))), (result_key, result):
            trash.throw_unless_claimed(key)
            storage.put(path, key)
        add_clip(camera=camera, source=mp4, user=None, uid=draft.uid, publish=publish, **facts)
    finally:
        trash.give_up([features_key, result_key])

"""Makes clips of a live camera's files. The same file always gives the same clip, so a crash doubles none."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

import av

from analysis import storage
from analysis.live import spools
from analysis.live.recorder import Part, Reading
from analysis.locks import Gone
from analysis.models import Camera, Clip
from analysis.services.clips import add_clip
from analysis.storage.room import require_room
from ml.video.spool import to_mp4

logger = logging.getLogger(__name__)


def file_part(camera_id: int, part: Part) -> None:
    if part.path.exists():
        _file(camera_id, part.path, part.reading)
    part.features.unlink(missing_ok=True)


def recover(folder: spools.Folder) -> None:
    """What a process left when it died or let go of the camera."""
    for spool in folder.spools():
        _file(folder.camera_id, spool)
    shutil.rmtree(folder.path)


def _file(camera_id: int, spool: Path, reading: Reading | None = None) -> None:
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
                add_clip(
                    camera=camera,
                    source=mp4,
                    name=f"{spooled.started_at.astimezone(camera.zone):%Y-%m-%d %H.%M.%S}.mp4",
                    purpose=Clip.Purpose.REVIEW,
                    user=None,
                    recorded_at=spooled.started_at,
                    origin=Clip.Origin.STREAM,
                )
    spool.unlink()

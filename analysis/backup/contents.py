"""What a database says is stored."""

from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS

from analysis.models import Camera, Clip, Curve, ModelVersion, Segment
from ml.video.notes import counted


@dataclass(frozen=True)
class StoredFile:
    key: str
    owner: str  # For messages: clip 12 “gate.mp4”.
    sha256: str | None = None  # Known for originals.


def describe(clip: Clip) -> str:
    return f"clip {clip.pk} “{clip.name}”"


def stored_files(alias: str = DEFAULT_DB_ALIAS) -> list[StoredFile]:
    """Every file that a row depends on."""
    files = [
        StoredFile(key, describe(clip), clip.sha256 if key == clip.original_key else None)
        for clip in Clip.objects.using(alias).iterator()
        for key in sorted(clip.stored_keys)
    ]
    for curve in Curve.objects.using(alias).exclude(result_key=""):
        files.append(StoredFile(curve.result_key, f"the {curve}"))
    for key, number, camera in ModelVersion.objects.using(alias).values_list("key", "number", "camera__name"):
        files.append(StoredFile(key, f"model {number} of “{camera}”"))
    return files


def summary(alias: str = DEFAULT_DB_ALIAS) -> str:
    """As in "1 camera, 20 clips, 2 models and 31 verdicts"."""
    cameras, clips, models = (rows.objects.using(alias).count() for rows in (Camera, Clip, ModelVersion))
    verdicts = Segment.objects.using(alias).exclude(verdict="").count()
    things = f"{counted(cameras, 'camera')}, {counted(clips, 'clip')}, {counted(models, 'model')}"
    return f"{things} and {counted(verdicts, 'verdict')}"

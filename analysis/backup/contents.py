"""What a database says is stored."""

from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS
from django.db.models import F, QuerySet

from analysis.models import Camera, Clip, Curve, Excerpt, ModelVersion, Segment
from analysis.services.mending import MODEL_LOST
from ml.video.notes import counted


@dataclass(frozen=True)
class StoredFile:
    key: str
    owner: str  # For messages: clip 12 “gate.mp4”.
    sha256: str | None = None  # Known for originals.


def describe(clip: Clip) -> str:
    return f"clip {clip.pk} “{clip.name}”"


def replaced_models(alias: str = DEFAULT_DB_ALIAS) -> QuerySet[ModelVersion]:
    """Those whose file was lost, where the camera has another in force. Nothing depends on them any more."""
    lost = ModelVersion.objects.using(alias).filter(held_reason=MODEL_LOST, camera__model__isnull=False)
    return lost.exclude(camera__model=F("pk"))


def stored_files(alias: str = DEFAULT_DB_ALIAS) -> list[StoredFile]:
    """Every file that a row depends on."""
    files = [
        StoredFile(key, describe(clip), clip.sha256 if key == clip.original_key else None)
        for clip in Clip.objects.using(alias).iterator()
        for key in sorted(clip.stored_keys)
    ]
    for curve in Curve.objects.using(alias).exclude(result_key=""):
        files.append(StoredFile(curve.result_key, f"the {curve}"))
    models = ModelVersion.objects.using(alias).exclude(pk__in=replaced_models(alias))
    for key, number, camera in models.values_list("key", "number", "camera__name"):
        files.append(StoredFile(key, f"model {number} of “{camera}”"))
    for key, camera in Excerpt.objects.using(alias).values_list("key", "camera__name"):
        files.append(StoredFile(key, f"an excerpt that “{camera}” learns from"))
    return files


def summary(alias: str = DEFAULT_DB_ALIAS) -> str:
    """As in "1 camera, 20 clips, 2 models and 31 verdicts"."""
    cameras, clips, models = (rows.objects.using(alias).count() for rows in (Camera, Clip, ModelVersion))
    verdicts = Segment.objects.using(alias).exclude(verdict="").count()
    things = f"{counted(cameras, 'camera')}, {counted(clips, 'clip')}, {counted(models, 'model')}"
    return f"{things} and {counted(verdicts, 'verdict')}"

"""Date the clips of 0.2.0 by their names, and take the upload time off the segments of those that have none.

A time that a clip has already is kept as given. Unless the audit trail shows who gave it, it may be the file's own,
which only the file can tell: a job looks.
"""

from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import F

from ml.video.dating import Clues, date_clips

HEADER_UNREAD = "?"
BACKGROUND = 3


def date_old_clips(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("analysis", model).objects.using(schema_editor.connection.alias)

    clips, segments = rows("Clip"), rows("Segment")
    clips.update(path=F("name"), given_at=F("recorded_at"))
    clips.exclude(recorded_at=None).update(time_source="given", header_time=HEADER_UNREAD)
    edits = rows("AuditEvent").filter(action="clip.changed", details__has_key="recorded_at")
    for name, camera, details in edits.values_list("target", "camera", "details"):
        edited = clips.filter(camera=camera, name=name, recorded_at=_moment(details["recorded_at"][1]))
        edited.update(header_time="")
    segments.filter(clip__recorded_at=None).update(recorded_at=None)

    for camera in rows("Camera"):
        own = list(
            clips.filter(camera=camera)
            .order_by("pk")
            .values_list("pk", "name", "duration", "given_at", "created_at", "sha256")
        )
        clues = [Clues(name, None, length, given, 0, at.date(), sha256) for _, name, length, given, at, sha256 in own]
        flagged = set(segments.filter(camera=camera).values_list("clip", flat=True))
        for (pk, *_), start in zip(own, date_clips(clues, ZoneInfo(camera.time_zone)), strict=True):
            if any(start):
                found = {"time_source": start.source, "time_note": start.note, "date_order": start.order}
                clips.filter(pk=pk).update(recorded_at=start.at, rival_at=start.rival, **found)
            if start.at and pk in flagged:
                for segment, seconds in segments.filter(clip=pk).values_list("pk", "start"):
                    segments.filter(pk=segment).update(recorded_at=start.at + timedelta(seconds=seconds))
        if clips.filter(camera=camera, header_time=HEADER_UNREAD).exists():
            rows("Job").create(
                subject=f"date:{camera.pk}::", kind="date", queue="media", priority=BACKGROUND, camera=camera
            )


def _moment(text: str) -> str | None:
    return None if text == "None" else text


def count_from_upload(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    apps.get_model("analysis", "Job").objects.using(alias).filter(kind="date").delete()
    undated = apps.get_model("analysis", "Segment").objects.using(alias).filter(recorded_at=None)
    for pk, uploaded, seconds in list(undated.values_list("pk", "clip__created_at", "start")):
        undated.filter(pk=pk).update(recorded_at=uploaded + timedelta(seconds=seconds))


class Migration(migrations.Migration):
    dependencies = [("analysis", "0014_camera_clock")]

    operations = [migrations.RunPython(date_old_clips, count_from_upload)]

"""Keeping what decoding a clip has told of it. Call under the camera's lock."""

from collections.abc import Collection

from analysis.models import Clip
from analysis.services import activity, trash
from ml.formats.activity import Activity
from ml.formats.features import ClipFacts

KEPT_STREAMS = 4  # for each camera: a few exports, or folders, may be growing at once


def note_facts(clip: Clip, facts: ClipFacts, moved: Activity) -> None:
    """For the caller to save."""
    clip.width, clip.height, clip.frames, clip.duration = facts.width, facts.height, facts.frames, facts.duration
    clip.footage_seconds, clip.reading_notes = facts.footage_seconds, facts.notes
    clip.status, clip.progress, clip.stage, clip.error = Clip.Status.DONE, 1, "", ""
    activity.note(clip, moved)


def forget_old_streams(newest: Clip, spent: Collection[int | None]) -> None:
    """Each is megabytes, so only a few are kept, and none of the `spent` clips', whose next has been read."""
    kept = Clip.objects.filter(camera=newest.camera_id).exclude(stream_key="").exclude(pk=newest.pk)
    keys = dict(sorted(kept.values_list("pk", "stream_key")))
    staying = [pk for pk in keys if pk not in spent][1 - KEPT_STREAMS :]
    if old := {pk: key for pk, key in keys.items() if pk not in staying}:
        Clip.objects.filter(pk__in=old).update(stream_key="")
        trash.throw_files(old.values())

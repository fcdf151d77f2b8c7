"""Putting segments back as they were before a reviewer's change, with the names and times that they had."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from analysis.locks import lock_camera
from analysis.models import Edit, Segment
from analysis.selectors.results import result_of
from analysis.services import results, segments, verdicts


def own_edits(user: User, revisions: Mapping[int, int]) -> list[Edit]:
    """The user's changes that gave these segments these revisions, and that have not been undone."""
    edits = Edit.objects.filter(user=user, segment_id__in=list(revisions)).select_related("clip__camera")
    return [edit for edit in edits if edit.revision == revisions[edit.segment_id]]


@transaction.atomic
def undo(*, edits: list[Edit], user: User) -> list[int]:
    """Returns the ids of the segments that were put back. One that has changed again since stays as it is."""
    for camera_id in sorted({edit.clip.camera_id for edit in edits}):
        lock_camera(camera_id)
    edits = list(Edit.objects.filter(pk__in=[edit.pk for edit in edits]).select_related("clip__camera"))
    present = Segment.objects.select_related("clip", "camera").in_bulk([edit.segment_id for edit in edits])
    undone = []
    judged = defaultdict(list)
    for edit in edits:
        segment = present.get(edit.segment_id)
        if (segment and segment.review_state) != edit.after:
            continue
        if edit.before is None:
            segments.delete_mark(present[edit.segment_id], user)
        else:
            segment = _restore(edit, segment, edit.before, user)
            if edit.after is None or edit.after["verdict_at"] != edit.before["verdict_at"]:
                judged[segment.verdict].append(segment)
            else:
                verdicts.refresh_feedback(segment.camera_id, segment.clip_id)
        undone.append(edit.segment_id)
        edit.delete()
    for alike in judged.values():
        verdicts.announce(alike, user)
    return undone


def _restore(edit: Edit, present: Segment | None, state: dict[str, Any], user: User) -> Segment:
    verdicts.check_fits_purpose(edit.clip, state["verdict"])
    segment = present or segments.new_mark(edit.clip)
    if not present:
        segment.pk, segment.revision = edit.segment_id, edit.revision
    replaced, frames = segment.review_state, [state["first_frame"], state["last_frame"]]
    if segments.frames_of(segment) != frames:
        segment.cover(result_of(edit.clip), *frames)
    for name, value in state.items():
        setattr(segment, name, datetime.fromisoformat(value) if name == "verdict_at" and value else value)
    verdicts.save_change(segment)
    verdicts.record(segment, "segment.restored", user, frames=frames, **verdicts.verdict_change(replaced, segment))
    if not present:
        results.reconcile(edit.clip, result_of(edit.clip))  # an alarm may have taken the mark's place
    return segment

"""Putting things back as they were before a reviewer's change, with the names and times that they had."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from analysis.locks import lock_camera
from analysis.models import Edit, Incident, Segment, Verdict
from analysis.models.segment import gravity
from analysis.selectors.joining import Decision
from analysis.selectors.matching import SLACK_SECONDS
from analysis.selectors.results import result_of
from analysis.services import results, segments, verdicts


def own_edits(user: User, column: str, revisions: Mapping[int, int]) -> list[Edit]:
    """The user's changes, not yet undone, that gave these revisions. `column` is `segment_id` or `incident_id`."""
    edits = Edit.objects.filter(user=user, **{f"{column}__in": list(revisions)}).select_related("clip", "incident")
    return [edit for edit in edits if edit.revision == revisions[getattr(edit, column)]]


@transaction.atomic
def undo(*, edits: list[Edit], user: User) -> list[int]:
    """Returns the ids of what was put back. What has changed again since stays as it is."""
    for camera_id in sorted({edit.camera_id for edit in edits}):
        lock_camera(camera_id)
    related = "clip__camera", "incident__camera", "incident__lead__clip"
    edits = list(Edit.objects.filter(pk__in=[edit.pk for edit in edits]).select_related(*related))
    present = Segment.objects.select_related("clip", "camera", "incident").in_bulk([edit.segment_id for edit in edits])
    subjects = {edit: edit.incident or present.get(edit.segment_id) for edit in edits}
    undone = []
    judged: dict[str, dict[int, Incident]] = defaultdict(dict)
    for edit in [edit for edit in edits if _can_undo(edit, subjects[edit])]:
        if edit.before is None:
            segments.delete_mark(present[edit.segment_id], user)
        elif edit.incident:
            _restore_verdict(edit.incident, edit.incident, edit.before, user)
            judged[edit.incident.verdict][edit.incident.pk] = edit.incident
        elif incident := _restore_segment(edit, present.get(edit.segment_id), edit.before, user):
            judged[incident.verdict][incident.pk] = incident
        undone.append(edit.incident_id or edit.segment_id or 0)
        edit.delete()
    for alike in judged.values():
        verdicts.announce(list(alike.values()), user)
    return undone


def _can_undo(edit: Edit, subject: Segment | Incident | None) -> bool:
    if (subject and subject.review_state) != edit.after:
        return False
    incident = subject.incident if isinstance(subject, Segment) else subject
    if not (incident and edit.extent and edit.before and edit.before["verdict"] == Verdict.FALSE_ALARM):
        return True
    # A false alarm does not return to cover what has joined the incident since.
    kind, length = edit.extent
    has_grown = gravity(incident.kind) > gravity(kind) or incident.length > length + SLACK_SECONDS
    return incident.verdict == Verdict.FALSE_ALARM or not has_grown


def _decision(state: dict[str, Any]) -> Decision:
    verdict_at = state["verdict_at"] and datetime.fromisoformat(state["verdict_at"])
    return Decision(state["verdict"], state["note"], state["verdict_by_id"], verdict_at)


def _restore_verdict(incident: Incident, subject: Segment | Incident, state: dict[str, Any], user: User) -> None:
    if incident.lead:
        verdicts.check_fits_purpose(incident.lead.clip, state["verdict"])
    replaced = subject.review_state
    verdicts.give(incident, _decision(state))
    vars(subject).update(_decision(state)._asdict())
    verdicts.record(subject, "segment.restored", user, **verdicts.verdict_change(replaced, subject))


def _restore_segment(edit: Edit, present: Segment | None, state: dict[str, Any], user: User) -> Incident | None:
    """Returns its incident, if that has a new verdict."""
    if present and present.incident and present.review_state["verdict_at"] != state["verdict_at"]:
        _restore_verdict(present.incident, present, state, user)
        return present.incident
    clip = present.clip if present else edit.clip
    assert clip
    verdicts.check_fits_purpose(clip, state["verdict"])
    segment = present or segments.new_mark(clip)
    if not present:
        segment.pk, segment.revision = edit.segment_id, edit.revision
    replaced, frames = segment.review_state, [state["first_frame"], state["last_frame"]]
    if segments.frames_of(segment) != frames:
        segment.cover(result_of(clip), *frames)
    vars(segment).update(state | _decision(state)._asdict())
    verdicts.save_change(segment)
    verdicts.record(segment, "segment.restored", user, frames=frames, **verdicts.verdict_change(replaced, segment))
    if present:
        verdicts.refresh_feedback(segment.camera_id, segment.clip_id)
        return None
    results.reconcile(clip, result_of(clip))  # an alarm may have taken the mark's place
    return segment.incident

"""A camera's view: saying once that it was bumped, and leaving it for a new one without losing its history."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.urls import reverse

from analysis import events
from analysis.errors import Conflict
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, FormerView, Job, Segment
from analysis.queue.scheduling import enqueue
from analysis.selectors.cameras import wrong_view_clips
from analysis.services import audit, piles

NOT_NEW = "There is no new view to accept: that takes a clip which does not show this camera's view."


def note_position(clip: Clip, *, is_first: bool) -> None:
    """Call under the camera's lock when a result finds that it has moved, or is the clip's first."""
    camera = Camera.objects.filter(pk=clip.camera_id)
    if clip.former_view_id is not None:
        return
    if clip.moved and camera.filter(moved_notice="").update(moved_notice=Camera.Notice.SHOWN):
        events.notice(clip.camera_id, f"{clip.camera.name} has moved.", reverse("camera", args=[clip.camera_id]))
    elif is_first and not clip.moved and clip.judgement in Clip.JUDGED:  # it is back, so another bump is news again
        camera.filter(moved_notice=Camera.Notice.DISMISSED).update(moved_notice="")


@transaction.atomic
def dismiss_notice(*, camera: Camera, notice: str) -> None:
    lock_camera(camera.pk)
    field = f"{notice}_notice"
    Camera.objects.filter(pk=camera.pk, **{field: Camera.Notice.SHOWN}).update(**{field: Camera.Notice.DISMISSED})
    events.changed(camera.pk)


@transaction.atomic
def request_new_view(*, camera: Camera, user: User, clip: int | None = None) -> Job:
    """Have the camera learn the view of this clip or, by default, of the newest that does not show its own."""
    camera = lock_camera(camera.pk)
    if job := camera.jobs.filter(kind=Job.Kind.NEW_VIEW, status__in=Job.ACTIVE).first():
        if clip not in (None, job.clip_id):
            raise Conflict("The camera is learning a new view already.")
        return job
    strays = wrong_view_clips(camera)
    shown = (strays.filter(pk=clip) if clip else strays).order_by("pk").last()
    if shown is None:
        raise Conflict(NOT_NEW)
    audit.record(user=user, action="camera.view_accepted", target=shown.name, camera=camera, clip=shown.pk)
    return enqueue(Job.Kind.NEW_VIEW, camera_id=camera.pk, clip_id=shown.pk, scorer=camera.scorer)


def leave_view(camera: Camera, staying: Sequence[int] = ()) -> None:
    """Set the locked camera's models, and the clips that they judged or learned from, apart as a former view."""
    former = camera.former_views.create(
        model=camera.model, zones=camera.zones, tuning_revision=camera.tuning_revision + camera.awaits_rescoring
    )
    camera.versions.filter(former_view=None).update(former_view=former)
    # A clip in which the camera was turned keeps what was found before that.
    found = Segment.objects.filter(clip=OuterRef("pk"), alarm_index__isnull=False).exclude(kind=Segment.WRONG_VIEW)
    unjudged = wrong_view_clips(camera).exclude(Exists(found))
    past = camera.clips.filter(former_view=None, status=Clip.Status.DONE).exclude(pk__in=staying)
    past.exclude(pk__in=unjudged.values("pk")).update(former_view=former)
    piles.forget(camera)
    camera.moved_notice, camera.zones_notice = "", Camera.Notice.SHOWN if camera.zones else ""
    camera.save(update_fields=["moved_notice", "zones_notice"])


def return_to(camera: Camera, former: FormerView) -> None:
    """Make a former view the locked camera's own again, with its clips and zones."""
    leave_view(camera)
    camera.zones, camera.zones_notice = former.zones, ""
    camera.save(update_fields=["zones", "zones_notice"])
    former.delete()

"""Which waiting jobs may run, and which of them goes next."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from analysis.models import Camera, Clip, Job, Upload
from ml.scorers.names import DEFAULT_SCORER

# A job waits this long for the rest of a batch. Without a limit, a steady trickle would keep it from ever starting.
WAIT_FOR_MORE = timedelta(seconds=30)
UPLOAD_IN_FLIGHT = timedelta(seconds=10)
# A camera's dated clips are read in order of time, by one worker in each shift of its clock.
SHIFT = timedelta(hours=3)
BEFORE_AWAITED = timedelta(minutes=10)  # the most footage that is read before a clip that a person awaits
EARLIER_TRIED = 20  # clips, some of which may be waiting for the rest of their batch


def unread_normal_clips() -> QuerySet[Clip]:
    return Clip.objects.filter(purpose=Clip.Purpose.NORMAL, status__in=Clip.UNFINISHED)


def uploads_in_flight() -> QuerySet[Upload]:
    return Upload.objects.filter(clip=None, touched_at__gt=timezone.now() - UPLOAD_IN_FLIGHT)


def runnable(queues: Sequence[str]) -> QuerySet[Job]:
    """The waiting jobs that nothing holds back."""
    now, of_camera = timezone.now(), Q(camera=OuterRef("camera"))
    twin_runs = Exists(Job.objects.filter(subject=OuterRef("subject"), status=Job.Status.RUNNING))
    jobs = Job.objects.filter(status=Job.Status.QUEUED, queue__in=queues, not_before__lte=now).exclude(twin_runs)
    if {Job.Queue.MEDIA, Job.Queue.QUICK}.issuperset(queues):  # building the rest costs more than a small job
        return jobs
    is_unsorted = ~Exists(Clip.objects.filter(of_camera, purpose=Clip.Purpose.NORMAL))
    if Job.Queue.SCORING in queues:
        # A pile waits for as long as it takes, or each of its files would be learned from by itself.
        awaits_model = Q(awaits_model_until__gt=now) | Q(is_unsorted, awaits_model_until__isnull=False)
        training = Job.objects.filter(of_camera, kind=Job.Kind.TRAIN, status__in=Job.ACTIVE, scorer=DEFAULT_SCORER)
        jobs = jobs.exclude(awaits_model & Exists(training))
    if {Job.Queue.TRAINING, Job.Queue.AUTOENCODERS}.isdisjoint(queues):
        return jobs
    unread = unread_normal_clips().filter(of_camera, created_at__lt=OuterRef("created_at") + WAIT_FOR_MORE)
    uploads = uploads_in_flight().filter(of_camera)
    is_uploading = Exists(uploads.filter(purpose=Clip.Purpose.NORMAL)) | (Exists(uploads) & is_unsorted)
    footage_is_coming = Exists(unread) | Q(is_uploading, created_at__gt=now - WAIT_FOR_MORE)
    return jobs.exclude(Q(kind__in=[Job.Kind.TRAIN, Job.Kind.CURVE]) & footage_is_coming)


def next_job(queues: Sequence[str], among: Q) -> Job | None:
    """Each camera offers its most urgent job. One that a person awaits wins, then the camera served longest ago.

    This costs two index look-ups a camera, however many jobs wait.
    """
    of_camera = Q(camera=OuterRef("pk"))
    offered = runnable(queues).filter(of_camera, among).order_by("priority", "pk")
    started = Job.objects.filter(of_camera, queue__in=queues, started_at__isnull=False).order_by("-started_at")
    cameras = Camera.objects.alias(served_at=Subquery(started.values("started_at")[:1]))
    in_turn = cameras.order_by(F("served_at").asc(nulls_first=True), "pk")
    ids = [pk for pk in in_turn.values_list(Subquery(offered.values("pk")[:1]), flat=True) if pk]
    jobs = Job.objects.filter(pk__in=ids)
    rank: dict[int, int] = {Job.Priority.AWAITED: -1, Job.Priority.IDLE: 1}
    return min(jobs, key=lambda job: (rank.get(job.priority, 0), ids.index(job.pk)), default=None)


def shift_of(moment: datetime) -> tuple[datetime, datetime]:
    """Its start and end. They are fixed, so that workers meet only there and each goes on where it left off."""
    start = moment - (moment - datetime(2000, 1, 1, tzinfo=UTC)) % SHIFT
    return start, start + SHIFT


def is_shift_taken(job: Job, moment: datetime) -> bool:
    running = Job.objects.filter(camera=job.camera_id, kind=Job.Kind.PROCESS, status=Job.Status.RUNNING)
    return any(at and shift_of(at) == shift_of(moment) for at in running.values_list("clip__recorded_at", flat=True))


def earlier_job(job: Job, clip: Clip) -> int | None:
    """The job of the first clip that waits in this one's shift, which is to be read in its place."""
    assert clip.recorded_at
    since, _ = shift_of(clip.recorded_at)
    if job.priority == Job.Priority.AWAITED:
        since = max(since, clip.recorded_at - BEFORE_AWAITED)
    waiting = Clip.objects.filter(status=Clip.Status.QUEUED, camera=job.camera_id, purpose=clip.purpose)
    earlier = waiting.filter(recorded_at__gte=since, recorded_at__lt=clip.recorded_at).order_by("recorded_at")
    jobs = Job.objects.filter(clip__in=list(earlier.values_list("pk", flat=True)[:EARLIER_TRIED]))
    rows = jobs.order_by("clip__recorded_at").values_list("pk", "kind", "status", "not_before")
    due = (pk for pk, *state, at in rows if state == [job.kind, Job.Status.QUEUED] and at <= timezone.now())
    return next(due, None)

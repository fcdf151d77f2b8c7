"""Background work. These rows are the truth about it; the broker only carries wake-ups."""

import socket

from django.db import models
from django.db.models import Q
from django.utils import timezone

from analysis.models.camera import Camera
from analysis.models.clip import Clip
from analysis.models.lease import Leased


class Job(Leased):
    class Kind(models.TextChoices):
        PROCESS = "process"
        PLAYBACK = "playback"
        RECHECK = "recheck"
        THUMBNAILS = "thumbnails"
        TRAIN = "train"
        REFRESH = "refresh"
        NEW_VIEW = "new_view"
        RESCORE = "rescore"
        MEND = "mend"
        FEEDBACK = "feedback"
        GROUP = "group"
        MARKS = "marks"
        SEARCH = "search"
        DATE = "date"
        ACTIVITY = "activity"
        INDEX = "index"
        CURVE = "curve"
        DEMO = "demo"
        EVIDENCE = "evidence"

    class Queue(models.TextChoices):
        SCORING = "scoring"
        TRAINING = "training"
        AUTOENCODERS = "autoencoders"
        MEDIA = "media"
        QUICK = "quick"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Priority(models.IntegerChoices):
        """Only AWAITED (by a person) goes before other cameras, and only IDLE after. The rest order a camera's own."""

        AWAITED = 0
        SOON = 1
        NORMAL = 2
        BACKGROUND = 3
        IDLE = 4

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField(max_length=12, choices=Kind)
    queue = models.CharField(max_length=12, choices=Queue)
    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="jobs")
    clip = models.ForeignKey(Clip, null=True, on_delete=models.CASCADE, related_name="jobs")
    evidence = models.ForeignKey("Evidence", null=True, db_index=False, on_delete=models.CASCADE, related_name="jobs")
    scorer = models.CharField(max_length=20, blank=True)
    # Equal for jobs that do the same work: at most one of them waits and one runs.
    subject = models.CharField(max_length=80)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NORMAL)
    stage = models.CharField(max_length=100, blank=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    not_before = models.DateTimeField(default=timezone.now)
    awaits_model_until = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    resume_at = models.DateTimeField(null=True, help_text="It met a full disk, and resumes from then if there is room.")

    bytes_in_hand = 0  # not stored: the size of another clip than its own, while it reads that one

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subject"], condition=Q(status="queued"), name="one_job_waits"),
            models.UniqueConstraint(fields=["subject"], condition=Q(status="running"), name="one_job_runs"),
        ]
        indexes = [
            models.Index(fields=["status", "queue", "camera", "priority", "id"]),
            models.Index(fields=["camera", "queue", "started_at"]),
            models.Index(fields=["camera", "kind", "status"]),
            models.Index(fields=["subject", "status"]),
            models.Index(fields=["evidence"], condition=Q(evidence__isnull=False), name="job_of_evidence"),
        ]

    def __str__(self) -> str:
        return f"job {self.pk} ({self.subject})"


class Worker(models.Model):
    """A worker process, as it last reported itself."""

    name = models.CharField(max_length=200, unique=True)
    queues = models.JSONField(default=list)
    is_standby = models.BooleanField(default=False, help_text="It does no jobs, but starts workers when there are any.")
    device = models.CharField(max_length=200, blank=True)
    has_weights = models.BooleanField(null=True, help_text="Of the appearance model. Null if its queues need none.")
    download = models.FloatField(null=True, help_text="The share of the weights fetched, while it is fetching them.")
    download_error = models.TextField(blank=True)
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def name_of(pid: int) -> str:
        """For a process on this host."""
        return f"{socket.gethostname()}:{pid}"


class Trash(models.Model):
    """Stored files to remove. A row outlives a crash, so no deletion is left half done."""

    key = models.CharField(max_length=200)
    is_folder = models.BooleanField(default=False)
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key

"""How a camera's stream or watched folder is doing, and which of the folder's files have been dealt with."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from analysis.models.camera import Camera
from analysis.models.lease import Leased


class Source(Leased):
    """A camera has one for as long as it has a `stream_url` or a `watch_folder`. Whoever reads that holds its lease."""

    class Status(models.TextChoices):
        NONE = "none"
        LIVE = "live"
        SILENT = "silent"

    class Cause(models.TextChoices):
        STOPPED = "stopped", "stopped sending"
        FROZEN = "frozen", "is frozen"
        COVERED = "covered", "is covered"

    camera = models.OneToOneField(Camera, primary_key=True, on_delete=models.CASCADE, related_name="source")
    set_at = models.DateTimeField(default=timezone.now)
    heard_at = models.DateTimeField(null=True, help_text="When it was last known to be sending.")
    trouble = models.TextField(blank=True, help_text="What stands in its way, for people. It holds no address.")
    # The silence that has been alerted, until its end is.
    cause = models.CharField(max_length=10, choices=Cause, blank=True)
    silent_since = models.DateTimeField(null=True)
    # Of a stream.
    worker = models.CharField(max_length=200, blank=True, help_text="That holds it, or held it when it died.")
    lag = models.PositiveIntegerField(default=0, help_text="Seconds that its scoring is behind, if more than a few.")
    is_unrecorded = models.BooleanField(default=False, help_text="It is watched, but the disk is full.")
    # Of a folder.
    mount = models.TextField(blank=True, help_text="Where the file system was mounted when the folder last had files.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(cause="", silent_since=None) | Q(~Q(cause=""), silent_since__isnull=False),
                name="silence_has_cause_and_start",
            )
        ]

    def __str__(self) -> str:
        return f"source of camera {self.camera_id}"

    @staticmethod
    def overdue_before() -> datetime:
        return timezone.now() - timedelta(seconds=settings.SILENT_SECONDS)

    @property
    def is_overdue(self) -> bool:
        return (self.heard_at or self.set_at) < self.overdue_before()

    @property
    def is_unattended(self) -> bool:
        return self.leased_until is None or self.leased_until < timezone.now()

    @property
    def is_connecting(self) -> bool:
        return not (self.heard_at or self.is_overdue)

    @property
    def status(self) -> str:
        """By the clock, so that it is true even when no worker is left to say so."""
        return self.Status.LIVE if self.heard_at and not (self.cause or self.is_overdue) else self.Status.SILENT


class WatchedFile(models.Model):
    """A file of the watched folder that was taken or refused. It is not read again while it stays as it was."""

    NO_VIDEO = "-"  # the `error` of a file that is not named like one either, and is passed over in silence

    camera = models.ForeignKey(Camera, db_index=False, on_delete=models.CASCADE, related_name="watched_files")
    key = models.CharField(max_length=32, help_text="A hash of its path, which may be long and need not be text.")
    name = models.TextField(help_text="Its path within the folder.")
    size = models.PositiveBigIntegerField()
    modified_ns = models.BigIntegerField()
    seen_at = models.DateTimeField(help_text="When it appeared, which tells how often the recorder writes.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "key"], name="watched_file_is_listed_once")]
        indexes = [models.Index(fields=["camera", "seen_at"])]

    def __str__(self) -> str:
        return self.name

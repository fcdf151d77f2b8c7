"""What is made to be handed on: evidence, and summaries that are sent on a schedule."""

from django.conf import settings
from django.db import models

from analysis.models.alert import Destination
from analysis.models.camera import Camera, site_zone
from analysis.models.clip import Clip
from analysis.models.incident import Incident
from analysis.models.job import Job


class Evidence(models.Model):
    """A zip of an incident or, if it has `after` and `before`, of a stretch. Backups leave the zip out."""

    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="evidence")
    incident = models.ForeignKey(Incident, null=True, on_delete=models.SET_NULL, related_name="+")
    after = models.DateTimeField(null=True)
    before = models.DateTimeField(null=True)
    for_sharing = models.BooleanField(default=False)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    name = models.CharField(max_length=200)

    clips = models.ManyToManyField(Clip, related_name="evidence")
    key = models.CharField(max_length=200, blank=True)
    size = models.PositiveBigIntegerField(null=True)
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of all that went into it.")
    warnings = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"cameras/{self.camera_id}/evidence/{self.pk}"

    @property
    def job(self) -> Job:
        """The latest, whose state is the zip's."""
        return max(self.jobs.all(), key=lambda job: job.pk)


class SummarySchedule(models.Model):
    """Each summary covers the time since the one before, for the destination's cameras."""

    destination = models.ForeignKey(Destination, on_delete=models.CASCADE, related_name="summary_schedules")
    weekdays = models.JSONField(help_text="Monday is 0.")
    time = models.TimeField()
    time_zone = models.CharField(max_length=64, default=site_zone)
    covered_until = models.DateTimeField()
    due_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"summary schedule {self.pk}"

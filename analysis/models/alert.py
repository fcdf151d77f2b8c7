"""Where alerts go, and the outbox that gets them there."""

import uuid

from django.db import models
from django.utils import timezone

from analysis.models.camera import Camera
from analysis.models.lease import Leased


class AlertEvent(models.TextChoices):
    FLAGGED = "segment.flagged", "An incident is found"
    FAILED = "clip.failed", "A clip fails"
    WRONG_VIEW = "clip.wrong_view", "The view is wrong, moved or covered"
    SILENT = "camera.silent", "A camera stops sending, freezes or is covered"
    BACK = "camera.back", "A silent camera is back"
    FINISHED = "clip.finished", "A clip is finished"
    VERDICT = "verdict.changed", "A verdict is given or taken back"


OF_SILENCE = (AlertEvent.SILENT, AlertEvent.BACK)


class Destination(Leased):
    class Kind(models.TextChoices):
        WEBHOOK = "webhook", "Webhook"
        APPRISE = "apprise", "E-mail or chat"
        MQTT = "mqtt", "MQTT"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    # Addresses hold passwords and tokens, so only `service` is ever shown.
    url = models.TextField()
    service = models.TextField(help_text="A webhook's host, or the name of the e-mail or chat service.")
    secret = models.CharField(max_length=100, blank=True)
    events = models.JSONField(default=list)
    kinds = models.JSONField(null=True, help_text="Of incidents. Null for all, those of later releases too.")
    # On each camera's own clock. They may run across midnight.
    hours_from = models.TimeField(null=True)
    hours_until = models.TimeField(null=True)
    # Apart from the list, so that deleting the last camera on it does not come to mean all of them.
    all_cameras = models.BooleanField(default=True)
    cameras = models.ManyToManyField(Camera, related_name="+")
    enabled = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)
    announced = models.JSONField(default=list, help_text="Ids of the cameras that an MQTT broker has been told of.")
    rests_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def hours(self) -> str:
        return "" if self.hours_from is None else f"{self.hours_from:%H:%M}–{self.hours_until:%H:%M}"

    @property
    def camera_ids(self) -> list[int] | None:
        """None stands for all cameras, those added later too."""
        return None if self.all_cameras else sorted(camera.pk for camera in self.cameras.all())


class Delivery(models.Model):
    """One event for one destination, written in the transaction that made the event true."""

    TEST = "test"
    SUMMARY = "summary"

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    destination = models.ForeignKey(Destination, on_delete=models.CASCADE, related_name="deliveries")
    message_id = models.UUIDField(default=uuid.uuid4, help_text="The `webhook-id` header, the same on every try.")
    event = models.CharField(max_length=20)
    incident_id = models.PositiveBigIntegerField(null=True, help_text="Whose picture goes with it.")
    gravity = models.PositiveSmallIntegerField(default=0, help_text="The highest goes first, and leads a digest.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    attempted_at = models.DateTimeField(null=True)
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    # The silent camera that it tells of, if it was put off until its destination's hours.
    held_for = models.ForeignKey(Camera, null=True, on_delete=models.CASCADE, related_name="+")
    outcome = models.TextField(blank=True, help_text="How the last try went.")
    reached = models.JSONField(default=list, help_text="Hashes of the recipients that a retry leaves out.")
    summary = models.TextField()
    payload = models.JSONField()

    class Meta:
        indexes = [
            models.Index(fields=["status", "destination", "next_attempt_at"]),
            models.Index(fields=["status", "destination", "-gravity", "next_attempt_at"]),
            models.Index(fields=["status", "destination", "event", "next_attempt_at"], name="delivery_by_event"),
            models.Index(fields=["destination", "attempted_at"]),
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk}"

"""One unusual event on a camera's clock, whatever files it lies in."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from analysis.models.camera import Camera
from analysis.models.segment import Segment, Urgency, Verdict

_FILTERS = ("verdict", "quieted_by", "camera", "kind", "label", "length", "peak", "started_at", "ended_at", "urgency")


def _queue_index(*leading: str) -> models.Index:
    return models.Index(fields=list(dict.fromkeys([*leading, *_FILTERS])), name=f"incident_by_{leading[0]}")


def _word_index(column: str) -> models.Index:
    return models.Index(Lower(column), "id", *_FILTERS, name=f"incident_by_{column}")


class IncidentQuerySet(models.QuerySet["Incident"]):
    def known_as(self, *ids: int) -> "IncidentQuerySet":
        """Those of these ids, or that they have since joined."""
        return self.filter(pk__in=[*ids, *MergedIncident.objects.filter(pk__in=ids).values_list("into", flat=True)])


class Incident(models.Model):
    """It sums up its segments and sightings, which all have its verdict. services.incidents keeps it so."""

    class Alert(models.TextChoices):
        HELD = "held"  # until the files around it are in
        SENT = "sent"
        TOO_WEAK = "too_weak"  # for the camera's budget of alerts
        OVER_BUDGET = "over_budget"
        UNWANTED = "unwanted"  # by every destination, for its kind or its hour

    camera = models.ForeignKey(Camera, db_index=False, on_delete=models.CASCADE, related_name="incidents")
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    length = models.FloatField(default=0)
    peak = models.FloatField(default=0)
    kind = models.CharField(max_length=30)
    label = models.CharField(max_length=30, blank=True)
    urgency = Urgency(default=0, editable=False)
    parts = models.PositiveIntegerField(default=1, help_text="How many segments and sightings it has.")
    # Its gravest and then strongest segment; null while it has only been seen live.
    lead = models.ForeignKey(Segment, null=True, on_delete=models.SET_NULL, related_name="+")
    group = models.PositiveBigIntegerField(null=True, help_text="Its lead's.")
    quieted_by = models.ForeignKey(Segment, null=True, db_index=False, on_delete=models.SET_NULL, related_name="+")

    verdict = models.CharField(max_length=12, choices=Verdict, blank=True)
    verdict_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, db_index=False, on_delete=models.PROTECT, related_name="+"
    )
    verdict_at = models.DateTimeField(null=True)
    revision = models.PositiveIntegerField(default=0, help_text="Rises when the verdict changes, or it covers more.")

    alert = models.CharField(max_length=12, choices=Alert, blank=True, help_text="Empty if it was never news.")
    alert_at = models.DateTimeField(null=True, help_text="Since when it is held, or when its alert went out.")
    alerted_gravity = models.PositiveSmallIntegerField(null=True, help_text="Only a graver kind alerts again.")
    reason = models.TextField()
    note = models.TextField(blank=True)

    objects = IncidentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(verdict="", verdict_at=None) | Q(~Q(verdict=""), verdict_at__isnull=False, quieted_by=None),
                name="incident_verdict_is_dated_and_never_quieted",
            ),
        ]
        indexes = [
            models.Index(fields=["quieted_by"], condition=Q(quieted_by__isnull=False), name="incident_quieted"),
            models.Index(fields=["alert", "camera", "alert_at"], name="incident_by_alert"),
            models.Index(fields=["group", "verdict", "quieted_by"], name="incident_by_group"),
            models.Index(fields=["camera", "ended_at", "started_at"], name="incident_on_the_clock"),
            # Covering indexes: one for each order of the queue, each with every column that the queue filters by.
            _queue_index("camera", "verdict", "quieted_by"),
            _queue_index("urgency", "id"),
            _queue_index("peak", "id"),
            _queue_index("length", "id"),
            _queue_index("started_at", "id"),
            _word_index("kind"),
            _word_index("verdict"),
        ]

    def __str__(self) -> str:
        return f"incident {self.pk}"

    @property
    def review_state(self) -> dict[str, Any]:
        """Its verdict, as JSON."""
        verdict_at = self.verdict_at and self.verdict_at.isoformat()
        return {name: getattr(self, name) for name in ("verdict", "note", "verdict_by_id")} | {"verdict_at": verdict_at}


class MergedIncident(models.Model):
    """The id of an incident that turned out to be part of another. Alerts and links may have named it."""

    id = models.PositiveBigIntegerField(primary_key=True)
    into = models.ForeignKey(Incident, on_delete=models.CASCADE, related_name="merged")
    # Should the two part again, the id returns with this segment.
    lead_id = models.PositiveBigIntegerField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"incident {self.pk}, now {self.into_id}"


class Sighting(models.Model):
    """What a live camera has seen of an incident. It stands in for segments until the clips that hold it are scored."""

    camera = models.ForeignKey(Camera, db_index=False, on_delete=models.CASCADE, related_name="sightings")
    incident = models.ForeignKey(Incident, null=True, on_delete=models.SET_NULL, related_name="sightings")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()
    # The end of what it carries on from, across a break in the stream.
    resumes = models.DateTimeField(null=True)
    is_recorded = models.BooleanField(default=False, help_text="If so, it is kept only to bridge that break.")
    peak = models.FloatField()
    kind = models.CharField(max_length=30)
    label = models.CharField(max_length=30, blank=True)
    reason = models.TextField()
    quieted_by = models.ForeignKey(Segment, null=True, on_delete=models.SET_NULL, related_name="+")
    signature = models.JSONField(null=True, blank=True)
    picture = models.BinaryField(default=bytes, help_text="A JPEG, with the box.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "started_at"], name="sighting_is_stored_once")]

    def __str__(self) -> str:
        return f"sighting {self.pk}"

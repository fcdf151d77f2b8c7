"""A stretch of a clip that the scorer flagged or a reviewer marked, with its verdict."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower

from analysis.models.camera import Camera
from analysis.models.clip import Clip
from ml.events.incidents import URGENT
from ml.formats.result import Result
from ml.video.frame_times import end_of


class Verdict(models.TextChoices):
    FALSE_ALARM = "false_alarm"
    CONFIRMED = "confirmed"


_FILTERS = ("verdict", "quieted_by", "camera", "kind", "label", "length", "start", "peak", "recorded_at", "urgency")
models.CharField.register_lookup(Lower)


def _queue_index(*leading: str) -> models.Index:
    return models.Index(fields=list(dict.fromkeys([*leading, *_FILTERS])), name=f"queue_by_{leading[0]}")


def _word_index(column: str) -> models.Index:
    """To sort by `column__lower`. SQLite would take a plain index for filters too, and then sort most of the table."""
    return models.Index(Lower(column), "id", *_FILTERS, name=f"queue_by_{column}")


def gravity(kind: str) -> int:
    """Highest for a person down, and 0 for the kinds that are not urgent."""
    return len(URGENT) - URGENT.index(kind) if kind in URGENT else 0


class Urgency(models.FloatField):
    """Sorts by the gravity of the row's kind, and then by its peak, which is at most 1."""

    def pre_save(self, model_instance: Any, add: bool) -> float:
        return 2 * gravity(model_instance.kind) + model_instance.peak


class Segment(models.Model):
    class Origin(models.TextChoices):
        DETECTED = "detected"
        MANUAL = "manual"

    WRONG_VIEW = "view"  # the `kind` of a stretch that is not this camera's view
    LIKE_MISSED = "like_missed"  # and of one that was found for being like a reviewer's mark

    clip = models.ForeignKey(Clip, db_index=False, on_delete=models.CASCADE, related_name="segments")
    # Camera, length and recording time repeat what the clip knows, so that the queue sorts from one table.
    camera = models.ForeignKey(Camera, db_index=False, on_delete=models.CASCADE, related_name="segments")
    # Null only inside the transaction that makes the segment.
    incident = models.ForeignKey("Incident", null=True, on_delete=models.SET_NULL, related_name="segments")
    first_frame = models.PositiveIntegerField()
    last_frame = models.PositiveIntegerField()
    start = models.FloatField()
    end = models.FloatField()
    length = models.FloatField()
    recorded_at = models.DateTimeField(null=True)
    peak = models.FloatField()
    peak_frame = models.PositiveIntegerField()
    peak_time = models.FloatField()
    reason = models.TextField()
    kind = models.CharField(max_length=30)
    label = models.CharField(max_length=30, blank=True, help_text="What it shows, if that is known.")
    urgency = Urgency(default=0, editable=False)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.DETECTED)
    # Its place among the segments of the clip's present result; null when that result does not flag it.
    alarm_index = models.PositiveIntegerField(null=True)
    # [first, last] as detected, once a reviewer has moved the edges.
    detected_frames = models.JSONField(null=True, blank=True)
    moved_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, db_index=False, on_delete=models.SET_NULL, related_name="+"
    )
    group = models.PositiveBigIntegerField(null=True, help_text="Shared by segments of a camera that are alike.")
    quieted_by = models.ForeignKey("self", null=True, db_index=False, on_delete=models.SET_NULL, related_name="quieted")
    # The reviewer's mark that it is like, for as long as the scorer does not flag it too.
    found_by = models.ForeignKey("self", null=True, db_index=False, on_delete=models.SET_NULL, related_name="+")

    verdict = models.CharField(max_length=12, choices=Verdict, blank=True)
    note = models.TextField(blank=True)
    verdict_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, db_index=False, on_delete=models.PROTECT, related_name="+"
    )
    verdict_at = models.DateTimeField(null=True)
    inherits = models.BooleanField(default=False, help_text="It joined its incident after the verdict was given.")
    revision = models.PositiveIntegerField(default=0, help_text="Rises when the verdict or the edges change.")
    # After the columns that lists sort by, since it is long and SQLite reads a row from the front.
    signature = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(first_frame__lte=F("last_frame")), name="segment_runs_forward"),
            models.CheckConstraint(
                condition=Q(verdict="", verdict_at=None) | Q(~Q(verdict=""), verdict_at__isnull=False, quieted_by=None),
                name="verdict_is_dated_and_never_quieted",
            ),
            models.UniqueConstraint(fields=["clip", "alarm_index"], name="alarm_is_stored_once"),
        ]
        indexes = [
            models.Index(fields=["quieted_by"], condition=Q(quieted_by__isnull=False), name="segment_quieted"),
            models.Index(fields=["found_by"], condition=Q(found_by__isnull=False), name="segment_found"),
            models.Index(fields=["group", "verdict", "quieted_by"]),
            models.Index(fields=["clip", "verdict", "quieted_by"]),
            # Covering indexes: one for each order of the queue, each with every column that the queue filters by.
            _queue_index("camera", "verdict", "quieted_by"),
            _queue_index("urgency", "id"),
            _queue_index("peak", "id"),
            _queue_index("length", "id"),
            _queue_index("recorded_at", "id"),
            _queue_index("start", "id"),
            _word_index("kind"),
            _word_index("verdict"),
        ]

    def __str__(self) -> str:
        return f"segment {self.pk}"

    @property
    def is_reviewed(self) -> bool:
        """Whether a person has decided something about it, which rescoring must leave as it is."""
        return bool(self.verdict) or self.origin == self.Origin.MANUAL or self.detected_frames is not None

    @property
    def is_trimmed(self) -> bool:
        first, last = self.detected_frames or (self.first_frame, self.last_frame)
        return bool(self.first_frame > first or self.last_frame < last)

    @property
    def review_state(self) -> dict[str, Any]:
        """All that a reviewer can change, as JSON."""
        names = ("verdict", "note", "verdict_by_id", "first_frame", "last_frame", "detected_frames", "moved_by_id")
        verdict_at = self.verdict_at and self.verdict_at.isoformat()
        return {name: getattr(self, name) for name in names} | {"verdict_at": verdict_at}

    def cover(self, result: Result, first: int, last: int) -> None:
        """Set its frames, and the times and peak that follow from them."""
        self.first_frame, self.last_frame = first, last
        self.peak_frame = first + int(result.scores[first : last + 1].argmax())
        self.peak, self.peak_time = float(result.scores[self.peak_frame]), float(result.times[self.peak_frame])
        self.place(start=float(result.times[first]), end=end_of(result.times, last))

    def place(self, *, start: float, end: float) -> None:
        """Set its times, and the columns that follow from them."""
        self.start, self.end, self.length = start, end, end - start
        self.recorded_at = self.clip.moment_at(start)


class Edit(models.Model):
    """One reviewer's change to one segment or incident, kept so that they can undo it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, db_index=False, on_delete=models.CASCADE, related_name="+")
    incident = models.ForeignKey("Incident", null=True, on_delete=models.CASCADE, related_name="+")
    clip = models.ForeignKey(Clip, null=True, on_delete=models.CASCADE, related_name="+")
    segment_id = models.PositiveBigIntegerField(null=True, db_index=True)  # no foreign key: it outlives a removed mark
    revision = models.PositiveIntegerField(help_text="After the change.")
    extent = models.JSONField(null=True, help_text="The incident's kind and length at the time.")
    # Its `review_state`. Null before a mark was made, and after it was removed.
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"revision {self.revision} of {self.incident or f'segment {self.segment_id}'}"

    @property
    def camera_id(self) -> int:
        owner: Any = self.incident or self.clip
        return int(owner.camera_id)

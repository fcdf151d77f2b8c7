"""A camera, and the models that it has learned."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models

from analysis.models.case_folding import FoldedName
from ml.scorers.calibration import DEFAULT_BUDGET
from ml.scorers.names import DEFAULT_SCORER, SCORERS

SCORER_CHOICES = [(name, name) for name in SCORERS]


def site_zone() -> str:
    return settings.TIME_ZONE


class Camera(models.Model):
    class DateOrder(models.TextChoices):
        DAY_FIRST = "dmy"
        MONTH_FIRST = "mdy"
        YEAR_FIRST = "ymd"

    class Status(models.TextChoices):
        UNTRAINED = "untrained"
        TRAINING = "training"
        READY = "ready"

    class Renewal(models.TextChoices):
        """When what was learned and judged by motion only is to be made again."""

        NOW = "now"
        WITH_WEIGHTS = "weights"

    class Notice(models.TextChoices):
        SHOWN = "shown"
        DISMISSED = "dismissed"

    name = models.CharField(max_length=100)
    folded_name = FoldedName(editable=False)
    scorer = models.CharField(max_length=20, choices=SCORER_CHOICES, default=DEFAULT_SCORER)
    alarm_budget = models.FloatField(default=DEFAULT_BUDGET, help_text="False alarms an hour to allow.")
    alert_budget = models.PositiveIntegerField(default=2, help_text="Alerts a day from its source, urgent ones aside.")
    zones = models.JSONField(default=list, blank=True)
    retention_days = models.PositiveIntegerField(null=True, blank=True)
    time_zone = models.CharField(max_length=64, default=site_zone)
    clock_offset = models.FloatField(default=0, help_text="Seconds to add to the recorder's times.")
    date_order = models.CharField(max_length=3, choices=DateOrder, blank=True, help_text="Of ambiguous dates in names.")
    stream_url = models.TextField(blank=True, help_text="It holds a password. See sources.addresses.shown.")
    watch_folder = models.TextField(blank=True)
    footage_limit_gb = models.FloatField(null=True, blank=True, help_text="For its source's clips. Null: its share.")
    synthetic = models.BooleanField(default=False)
    model = models.ForeignKey("ModelVersion", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    # Rises when the model, budget or zones change; clips scored under an older one are scored again.
    tuning_revision = models.PositiveIntegerField(default=0)
    # The zones have changed, and past clips wait for the model that is trained for them, to be scored only once.
    awaits_rescoring = models.BooleanField(default=False)
    renewal = models.CharField(max_length=10, choices=Renewal, blank=True)
    moved_notice = models.CharField(max_length=10, choices=Notice, blank=True, help_text="That it was bumped.")
    zones_notice = models.CharField(max_length=10, choices=Notice, blank=True, help_text="That they predate its view.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["folded_name"], name="camera_name_is_unique"),
            models.CheckConstraint(condition=models.Q(alarm_budget__gt=0), name="camera_budget_is_positive"),
            models.CheckConstraint(
                condition=models.Q(stream_url="") | models.Q(watch_folder=""), name="camera_has_one_source"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"cameras/{self.pk}"

    @property
    def has_source(self) -> bool:
        return bool(self.stream_url or self.watch_folder)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def local(self, moment: datetime | None) -> datetime | None:
        """For showing only: Python compares and subtracts times of one zone as if there were no summer time."""
        return moment and moment.astimezone(self.zone)


class FormerView(models.Model):
    """What a camera showed before a new view was accepted. The clips of that time are judged by its model and zones."""

    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="former_views")
    model = models.ForeignKey("ModelVersion", null=True, on_delete=models.SET_NULL, related_name="+")
    zones = models.JSONField(default=list)
    tuning_revision = models.PositiveIntegerField(help_text="Its clips are scored again only up to this one.")

    def __str__(self) -> str:
        return f"former view {self.pk}"


class ModelVersion(models.Model):
    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="versions")
    former_view = models.ForeignKey(FormerView, null=True, on_delete=models.SET_NULL, related_name="versions")
    number = models.PositiveIntegerField()
    scorer = models.CharField(max_length=20, choices=SCORER_CHOICES)
    key = models.CharField(max_length=200)
    zones = models.JSONField(default=list, help_text="The camera's, when it was trained.")
    summary = models.JSONField()
    comparison = models.JSONField()
    held_reason = models.TextField(blank=True, help_text="Why it was not switched on by itself.")
    unsorted_seconds = models.FloatField(default=0, help_text="How much of its footage nobody had called normal.")
    is_refreshed = models.BooleanField(default=False, help_text="Made unasked, to follow its camera's source.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "number"], name="model_number_is_unique")]

    def __str__(self) -> str:
        return f"model {self.number}"

    @property
    def is_provisional(self) -> bool:
        return self.summary.get("provisional", False)

    @property
    def is_motion_only(self) -> bool:
        """Whether it was trained without the appearance model. Summaries of 0.2.0 do not say, and all were."""
        return self.summary.get("motion_only", self.scorer == DEFAULT_SCORER)


class TrainingClip(models.Model):
    """A normal clip that a training was given. By checksum, as the clip may be moved, deleted or sent again."""

    model = models.ForeignKey(ModelVersion, db_index=False, on_delete=models.CASCADE, related_name="footage")
    sha256 = models.CharField(max_length=64)
    left_out = models.TextField(blank=True, help_text="Why the model did not learn from it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "sha256"], name="training_clip_is_listed_once")]

    def __str__(self) -> str:
        return self.sha256

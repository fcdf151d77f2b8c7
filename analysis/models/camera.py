"""A camera, and the models that it has learned."""

from django.db import models

from analysis.models.case_folding import FoldedName
from ml.scorers.calibration import DEFAULT_BUDGET
from ml.scorers.names import DEFAULT_SCORER, SCORERS

SCORER_CHOICES = [(name, name) for name in SCORERS]


class Camera(models.Model):
    class Status(models.TextChoices):
        UNTRAINED = "untrained"
        TRAINING = "training"
        READY = "ready"

    name = models.CharField(max_length=100)
    folded_name = FoldedName(editable=False)
    scorer = models.CharField(max_length=20, choices=SCORER_CHOICES, default=DEFAULT_SCORER)
    alarm_budget = models.FloatField(default=DEFAULT_BUDGET, help_text="False alarms an hour to allow.")
    zones = models.JSONField(default=list, blank=True)
    retention_days = models.PositiveIntegerField(null=True, blank=True)
    synthetic = models.BooleanField(default=False)
    model = models.ForeignKey("ModelVersion", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    # Rises when the model, budget or zones change; clips scored under an older one are scored again.
    tuning_revision = models.PositiveIntegerField(default=0)
    # The zones have changed, and past clips wait for the model that is trained for them, to be scored only once.
    awaits_rescoring = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["folded_name"], name="camera_name_is_unique"),
            models.CheckConstraint(condition=models.Q(alarm_budget__gt=0), name="camera_budget_is_positive"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"cameras/{self.pk}"


class ModelVersion(models.Model):
    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    scorer = models.CharField(max_length=20, choices=SCORER_CHOICES)
    key = models.CharField(max_length=200)
    zones = models.JSONField(default=list, help_text="The camera's, when it was trained.")
    summary = models.JSONField()
    comparison = models.JSONField()
    held_reason = models.TextField(blank=True, help_text="Why it was not switched on by itself.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "number"], name="model_number_is_unique")]

    def __str__(self) -> str:
        return f"model {self.number}"


class TrainingClip(models.Model):
    """A normal clip that a training was given. By checksum, as the clip may be moved, deleted or sent again."""

    model = models.ForeignKey(ModelVersion, db_index=False, on_delete=models.CASCADE, related_name="footage")
    sha256 = models.CharField(max_length=64)
    left_out = models.TextField(blank=True, help_text="Why the model did not learn from it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "sha256"], name="training_clip_is_listed_once")]

    def __str__(self) -> str:
        return self.sha256

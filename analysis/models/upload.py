"""Files on their way in, and those that must not come in again by themselves."""

import uuid

from django.conf import settings
from django.db import models

from analysis.models.camera import Camera
from analysis.models.clip import Clip


class Upload(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    folder = models.TextField(blank=True)
    purpose = models.CharField(max_length=10, choices=Clip.Purpose)
    length = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    touched_at = models.DateTimeField(auto_now=True)
    sha256 = models.CharField(max_length=64, blank=True)  # set just before its file is handed over as a clip
    clip = models.ForeignKey(Clip, null=True, on_delete=models.CASCADE, related_name="+")  # once it is whole
    duplicate = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class Removal(models.Model):
    """A file whose clip was deleted or given the other purpose. `import` leaves it out from then on."""

    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="removals")
    sha256 = models.CharField(max_length=64)
    purpose = models.CharField(max_length=10, choices=Clip.Purpose)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "sha256", "purpose"], name="removal_is_noted_once")]

    def __str__(self) -> str:
        return f"removal of {self.sha256}"

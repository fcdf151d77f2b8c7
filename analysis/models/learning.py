"""What a camera keeps in order to learn from footage that nobody has sorted."""

from django.db import models

from analysis.models.camera import Camera
from analysis.models.clip import Clip


class Pile(models.Model):
    """How much unsorted footage a camera had when it last learned from that. It tells when to learn again."""

    camera = models.OneToOneField(Camera, primary_key=True, on_delete=models.CASCADE, related_name="pile")
    last_clip = models.PositiveBigIntegerField(help_text="No foreign key, since the clip may have been removed.")
    until = models.DateTimeField(null=True, help_text="How far its source had got, on the clock of its clips.")
    size = models.PositiveBigIntegerField(help_text="In bytes, which are known before a clip is read.")
    seconds = models.FloatField(help_text="An estimate. For a source, how long it has been watched in all.")

    def __str__(self) -> str:
        return f"pile of camera {self.camera_id}"


class Excerpt(models.Model):
    """The features of some ordinary footage from a camera's source. It outlives clips that are removed for room."""

    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="excerpts")
    clips = models.ManyToManyField(Clip, related_name="+")
    start = models.FloatField(help_text="Seconds into the first of its clips.")
    seconds = models.FloatField()
    recorded_at = models.DateTimeField(help_text="Or when it arrived, if that is unknown.")
    key = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"excerpt {self.pk}"

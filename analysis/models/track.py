"""The search index: everything that moved, flagged or not."""

import numpy as np
from django.db import models
from django.utils import timezone

from analysis.models.camera import Camera
from analysis.models.clip import Clip
from ml.search.entries import read_path


class TrackPack(models.Model):
    """A file that sketches some of a camera's tracks (ml.search.packs). It is made again from them when lost."""

    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="track_packs")
    key = models.CharField(max_length=200, blank=True, help_text="Empty while it is lost.")
    count = models.PositiveIntegerField(default=0)
    is_stale = models.BooleanField(default=False, help_text="Some of its tracks have gone.")
    made_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"pack {self.pk}"


class Track(models.Model):
    """Some seconds of one thing that moved in a clip, with the clearest picture of it."""

    camera = models.ForeignKey(Camera, db_index=False, on_delete=models.CASCADE, related_name="tracks")
    clip = models.ForeignKey(Clip, on_delete=models.CASCADE, related_name="tracks")
    pack = models.ForeignKey(TrackPack, null=True, db_index=False, on_delete=models.SET_NULL, related_name="tracks")
    passage = models.UUIDField(db_index=True, help_text="The tracks of one passer-by share it, from clip to clip.")
    number = models.PositiveIntegerField(help_text="Of its passage within its clip.")
    start = models.FloatField()
    end = models.FloatField()
    time = models.FloatField(help_text="Of its picture.")
    # Unix times, which a search compares by the thousand.
    started = models.FloatField(null=True)
    ended = models.FloatField(null=True)
    label = models.CharField(max_length=30, blank=True)
    clarity = models.FloatField()
    cells = models.BigIntegerField(help_text="Where it has been; see ml.search.areas.")
    path = models.BinaryField()
    vector = models.BinaryField(help_text="Empty if it was indexed without the appearance model.")
    picture = models.BinaryField(help_text="A JPEG.")

    class Meta:
        indexes = [
            models.Index(fields=["camera", "started"], name="track_by_time"),
            models.Index(fields=["pack", "camera"], name="track_by_pack"),
        ]

    def __str__(self) -> str:
        return f"track {self.pk}"

    @property
    def rows(self) -> np.ndarray:
        """[n, 5] time, left, top, right, bottom, with boxes in picture heights."""
        return read_path(self.path)

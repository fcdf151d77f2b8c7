"""A clip, and its per-frame data. Fields ending in `_key` name files in analysis.storage."""

import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models

from analysis.models.camera import SCORER_CHOICES, Camera, FormerView, ModelVersion
from ml.formats.result import MOTION_ONLY

# All that the timeline reads of a clip, so that a month of them comes from one index.
_COVERAGE = ("duration", "footage_seconds", "movement", "status", "purpose", "judgement", "provisional")


class Clip(models.Model):
    class Purpose(models.TextChoices):
        REVIEW = "review"
        NORMAL = "normal"

    class Origin(models.TextChoices):
        UPLOAD = "upload"  # or imported: a person chose it, so it is never removed for room
        STREAM = "stream"
        FOLDER = "folder"

    class Status(models.TextChoices):
        QUEUED = "queued"
        PROCESSING = "processing"
        DONE = "done"
        FAILED = "failed"

    class Playback(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        FAILED = "failed"

    class Judgement(models.TextChoices):
        OK = "ok"
        PARTIAL = "partial"  # judged, but for what `caveat` says
        WRONG_VIEW = "wrong_view"
        TOO_SHORT = "too_short"
        TOO_SMALL = "too_small"

    class SearchState(models.TextChoices):
        WAITING = "waiting"
        MOVED = "moved"  # in time, since it was indexed
        PLAIN = "plain"  # indexed without the appearance model
        READY = "ready"
        FAILED = "failed"

    HEADER_UNREAD = "?"  # the `header_time` of a clip from 0.2.0 whose `given_at` may be the file's own
    JUDGED = (Judgement.OK, Judgement.PARTIAL)
    UNFINISHED = (Status.QUEUED, Status.PROCESSING)
    SCORED = models.Q(purpose=Purpose.REVIEW, status=Status.DONE)

    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="clips")
    former_view = models.ForeignKey(FormerView, null=True, on_delete=models.SET_NULL, related_name="clips")
    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    name = models.CharField(max_length=255)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.REVIEW)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    stored_size = models.PositiveBigIntegerField(null=True, help_text="Of all its files, once they have been measured.")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.UPLOAD)
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    # What is known of its start.
    path = models.TextField(blank=True, help_text="Its name when it came, after its folders.")
    header_time = models.CharField(max_length=50, blank=True, help_text="ISO 8601, with or without an offset.")
    given_at = models.DateTimeField(null=True, blank=True)
    clock_offset = models.FloatField(null=True, blank=True, help_text="In place of its camera's.")
    # What services.times makes of that; see ml.video.dating.Start.
    recorded_at = models.DateTimeField(null=True, blank=True)
    time_source = models.CharField(max_length=10, blank=True, help_text="`name`, `file` or `given`, if it has a time.")
    time_note = models.TextField(blank=True)
    rival_at = models.DateTimeField(null=True, blank=True)
    date_order = models.CharField(max_length=12, blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    stage = models.CharField(max_length=100, blank=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    reading_notes = models.JSONField(default=list, blank=True)

    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)
    frames = models.PositiveIntegerField(null=True)
    duration = models.FloatField(null=True, help_text="Seconds; until the clip is done, what its header claims.")
    footage_seconds = models.FloatField(default=0, help_text="The duration, less any gaps in the recording.")
    activity = models.BinaryField(default=b"", help_text="See ml.formats.activity.")
    movement = models.FloatField(null=True, help_text="The sum of its activity's amounts, once that is measured.")

    # One features file for each kind that a scorer has needed, so that scoring again decodes nothing.
    feature_keys = models.JSONField(default=dict, blank=True)
    previous = models.ForeignKey(
        "self", null=True, on_delete=models.SET_NULL, related_name="+", help_text="The clip that it was read after."
    )
    # Only a camera's newest few clips have one, and it is no loss: without it, the clips before are read again.
    stream_key = models.CharField(max_length=200, blank=True, help_text="The state of its recording at its end.")
    result_key = models.CharField(max_length=200, blank=True)
    revision = models.PositiveIntegerField(default=0, help_text="Rises with each new result.")
    tuning_revision = models.PositiveIntegerField(default=0)
    model_number = models.PositiveIntegerField(null=True, help_text="Of the model that gave its result.")
    threshold = models.FloatField(null=True)
    provisional = models.BooleanField(default=False, help_text="Scored against itself, for want of a model.")
    judgement = models.CharField(max_length=20, choices=Judgement, default=Judgement.OK)
    caveat = models.TextField(blank=True, help_text="What was not judged or, of normal footage, not learned from.")
    moved = models.BooleanField(default=False, help_text="The camera had been bumped, and was matched to its view.")
    search_state = models.CharField(max_length=10, choices=SearchState, default=SearchState.WAITING)

    damaged = models.BooleanField(default=False, help_text="Decoding met faults that would stop a browser.")
    playback = models.CharField(max_length=10, choices=Playback, default=Playback.PENDING)
    playback_key = models.CharField(max_length=200, blank=True)
    playback_notes = models.JSONField(default=list, blank=True)
    poster_key = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "sha256", "purpose"], name="clip_is_stored_once")]
        indexes = [
            models.Index(fields=["camera", "purpose", "status"]),
            models.Index(fields=["camera", "purpose", "id"]),
            models.Index(fields=["camera", "recorded_at", "id", *_COVERAGE], name="clip_by_time"),
            models.Index(fields=["camera", "duration"], name="clip_by_duration"),
            models.Index(fields=["status", "camera"], condition=models.Q(movement=None), name="clip_unmeasured"),
            models.Index(fields=["origin", "camera", "purpose", "stored_size", "size"], name="clip_by_origin"),
            models.Index(fields=["status", "camera", "purpose", "recorded_at"], name="clip_by_status_and_time"),
            models.Index(fields=["camera"], condition=~models.Q(stream_key=""), name="clip_with_stream"),
            models.Index(fields=["search_state", "status", "camera"], name="clip_by_search_state"),
            models.Index(
                fields=["camera", "status", "former_view"],
                condition=models.Q(judgement="wrong_view"),
                name="clip_of_wrong_view",
            ),
            models.Index(fields=["camera", "rival_at"], name="clip_by_rival_time"),
            models.Index(fields=["camera", "date_order"], name="clip_by_date_order"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"clips/{self.uid.hex}"

    @property
    def original_key(self) -> str:
        return f"{self.folder}/original"

    @property
    def renders_folder(self) -> str:
        """Thumbnails, previews and exports of the present result. They are made again when missing."""
        return f"{self.folder}/renders/{self.revision}"

    @property
    def stored_keys(self) -> set[str]:
        """The clip's files that cannot be made again on demand."""
        keys = {self.original_key, self.result_key, self.playback_key, self.poster_key, *self.feature_keys.values()}
        return keys - {""}

    @property
    def motion_only(self) -> bool:
        return MOTION_ONLY in self.caveat

    @property
    def view(self) -> Camera | FormerView:
        """Whose model, zones and tuning revision it is scored under."""
        return self.former_view or self.camera

    @property
    def stale(self) -> bool:
        """Whether it was scored under another model, budget or zones than the camera has now."""
        awaits_rescoring = self.camera.awaits_rescoring and not self.former_view_id
        is_scored = self.status == self.Status.DONE and self.purpose == self.Purpose.REVIEW
        return is_scored and (self.tuning_revision < self.view.tuning_revision or awaits_rescoring)

    @property
    def notes(self) -> list[str]:
        # A clip that cannot be read cannot be played either, and its error says why already.
        playback_notes = [] if self.status == self.Status.FAILED else self.playback_notes
        return list(dict.fromkeys([*self.reading_notes, *playback_notes, *filter(None, [self.time_note])]))

    def correction(self, camera: Camera) -> float:
        """The seconds added to its start. A person did not read the time that they gave off the recorder's clock."""
        usual = 0 if self.given_at else camera.clock_offset
        return usual if self.clock_offset is None else self.clock_offset

    def moment_at(self, seconds: float) -> datetime | None:
        """When the frame this far in was recorded, if that is known."""
        return self.recorded_at and self.recorded_at + timedelta(seconds=seconds)


class Curve(models.Model):
    """A clip's result under another scorer than its camera's, to lay over the timeline."""

    clip = models.ForeignKey(Clip, on_delete=models.CASCADE, related_name="curves")
    scorer = models.CharField(max_length=20, choices=SCORER_CHOICES)
    model = models.ForeignKey(ModelVersion, null=True, on_delete=models.SET_NULL, related_name="+")
    status = models.CharField(max_length=10, choices=Clip.Status, default=Clip.Status.QUEUED)
    error = models.TextField(blank=True)
    result_key = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clip", "scorer"], name="one_curve_a_scorer")]

    def __str__(self) -> str:
        return f"{self.scorer} curve of clip {self.clip_id}"


class LiveScores(models.Model):
    """A run of scores from a clip that is being scored, kept for sockets until the result is stored."""

    MAX_FRAMES = 20_000  # as a message about 450 kB, under the 1 MB that clients commonly accept

    clip = models.ForeignKey(Clip, on_delete=models.CASCADE, related_name="live_scores")
    claim = models.UUIDField(null=True)  # tells one attempt's scores from the next one's
    first_frame = models.PositiveIntegerField()
    times = models.BinaryField()  # little-endian float64
    scores = models.BinaryField()  # little-endian float32

    class Meta:
        indexes = [models.Index(fields=["clip", "first_frame"])]

    def __str__(self) -> str:
        return f"scores of clip {self.clip_id} from frame {self.first_frame}"

"""Reads a job's clip as part of its recording, and with it the clips that wait behind it or that it changes.

The stream carries on from its saved state at the end of the clip before or, failing that, from a lead-in. Clips after
it that were read without it are read again, but only as far as a lead-in goes, so a late file costs minutes at most.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from analysis import storage
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.jobs.live import FirstPicture, LiveFeed
from analysis.models import Clip, Job
from analysis.queue import states
from analysis.queue.order import shift_of
from analysis.selectors.recordings import LONGEST_LEAD_IN, Member, Place, lead_in, place_of, unread_recordings_after
from ml.formats.features import ClipFacts
from ml.formats.result import Result
from ml.runtime.errors import VideoError
from ml.runtime.progress import Progress, part_of
from ml.scorers.model import Model
from ml.scorers.settings import Tuning
from ml.streaming.listener import Listener, ProgressListener
from ml.streaming.reading import Reader
from ml.streaming.recording import Recording
from ml.video.recordings import LEAD_IN, LOOK_AHEAD, covering, follows_on

LEADING_IN = "Reading the footage before it"
CARRYING_ON = "Reading the footage after it"
SMALL_SECONDS = 70  # a longer clip is worth live scores, and so a job of its own


@dataclass
class Reading:
    clip: Clip  # as it was when the job began
    facts: ClipFacts
    features: Path
    previous_id: int | None
    job_id: int | None  # None for a clip that had been read, and waited for no job


class Run:
    """`read` gives `readings` and, if `scorer` is a model, `results`, also for the clip before if its end changed."""

    def __init__(self, attempt: Attempt, clip: Clip, scorer: str | Model, tuning: Tuning) -> None:
        self.readings: list[Reading] = []
        self.stream: Path | None = None  # the state at the end of the last reading
        self.left_after: Member | None = None  # the next clip, if it had been read and was left as it was
        self.lost_after: Member | None = None  # or if it could not be read again
        self._attempt, self._clip, self._scorer = attempt, clip, scorer
        self._reader = Reader(scorer, tuning)
        self._share = 1.0  # of the job, that reading is
        self._waiting: dict[int, int] = {}  # the job of each clip that may be taken along

    @property
    def results(self) -> dict[int, Result]:
        return self._reader.results

    def read(self, *, for_own_baseline: bool = False) -> None:
        """For a recording that is its own baseline, the lead-in is among the readings, and they are half the work."""
        clip, place = self._clip, place_of(self._clip)
        after = place.after
        if clip.recorded_at and len(after) < states.MOST_ALONG:
            after = after + unread_recordings_after(clip, after[-1].recorded_at if after else clip.recorded_at)
        self._find_waiting(after)
        self._share = 0.5 if for_own_baseline else 1.0
        with states.taking_along(self._waiting.values()):
            previous, feed = self._lead_in(place, for_own_baseline), LiveFeed(self._attempt, clip)
            self._read(clip, feed, previous, self._attempt.job.pk, part_of(feed.progress, 0, self._share))
            self._carry_on(after)

    def _find_waiting(self, after: Sequence[Member]) -> None:
        if self._attempt.job.attempts > 1 or not (after and self._clip.recorded_at):
            return
        _, shift_ends = shift_of(self._clip.recorded_at)
        ids = [each.pk for each in after if each.recorded_at < shift_ends]
        # By clip alone, or the database would go through all that wait.
        jobs = Job.objects.filter(clip__in=ids).values_list("clip", "pk", "kind", "status", "attempts")
        found = {clip_id: pk for clip_id, pk, *state in jobs if state == [Job.Kind.PROCESS, Job.Status.QUEUED, 0]}
        self._waiting = {pk: found[pk] for pk in [pk for pk in ids if pk in found][: states.MOST_ALONG + 1]}

    def _lead_in(self, place: Place, is_kept: bool) -> Member | None:
        """Bring the reader to the clip's start, and return the clip that it follows."""
        before = place.read().before
        if not before:
            return None
        if not is_kept and self._resume(before[0]):
            return before[0]
        if len(lead_in(before)) == len(before):
            before = place_of(self._clip, LONGEST_LEAD_IN, 0).read().before or before
        previous = None
        members = lead_in(before)
        clips = Clip.objects.in_bulk([each.pk for each in members])
        listener = ProgressListener(lambda *_: self._attempt.progress(LEADING_IN, 0))
        for member in members:
            clip = clips.get(member.pk)
            if not (clip and self._try(clip, listener, previous, None)):
                self._reader.close()
            previous = member
        if not is_kept:
            self.readings.clear()
            self._reader.results.clear()
        elif self.readings:
            self.readings[0].previous_id = self.readings[0].clip.previous_id
        return previous

    def _resume(self, before: Member) -> bool:
        key = Clip.objects.filter(pk=before.pk).values_list("stream_key", flat=True).first()
        if key and key.endswith(stream_name(self._clip)):
            with suppress(*inputs.UNREADABLE):
                model = self._scorer if isinstance(self._scorer, Model) else None
                self._reader.recording = Recording.resume(storage.fetch(key), model)
        return self._reader.recording is not None

    def _carry_on(self, after: list[Member]) -> None:
        def progress(_stage: str, _share: float) -> None:
            self._attempt.progress(CARRYING_ON, self._share)

        turn_ends, reach, taken = time.monotonic() + states.ALONG_SECONDS, LEAD_IN, 0
        previous = Member(*(getattr(self._clip, name) for name in Member._fields))
        while after:
            member, last = after[0], self.readings[-1]
            # Its place was chosen by its header's claims, or without them.
            follows = follows_on(previous.recorded_at.timestamp() + last.facts.duration, member.recorded_at)
            if job_id := self._waiting.get(member.pk):
                is_small = member.size <= states.ALONG_BYTES and member.seconds <= SMALL_SECONDS
                goes_on = is_small and taken < states.MOST_ALONG and time.monotonic() < turn_ends
            else:
                goes_on = follows and member.is_read and reach > 0 and member.origin != Clip.Origin.STREAM
            if not goes_on or not (clip := Clip.objects.filter(pk=member.pk).first()):
                after = after if follows else []
                break
            if not follows:
                self._reader.close()
            listener = FirstPicture(clip, progress) if job_id else ProgressListener(progress)
            if not self._try(clip, listener, previous if follows else None, job_id):
                self.lost_after = None if job_id else member
                return
            reach, taken = (LEAD_IN, taken + 1) if job_id else (reach - member.seconds, taken)
            previous, after = member, after[1:] or place_of(clip, 0).after
        self._end(after)

    def _end(self, after: Sequence[Member]) -> None:
        if self._reader.recording:
            self._reader.recording.save(path := self._attempt.scratch / "stream")
            self.stream = path
        if after and after[0].is_read and after[0].pk not in self._waiting:
            self.left_after = after[0]
        safe = takewhile(lambda each: each.is_read or each.pk in self._waiting, covering(after, LOOK_AHEAD))
        ids = [each.pk for each in safe] if isinstance(self._scorer, Model) else []
        clips, paths = Clip.objects.in_bulk(ids), []
        with suppress(KeyError, FileNotFoundError):
            for pk in ids:
                paths.append(storage.fetch(clips[pk].original_key))
        self._reader.look_ahead(*paths)

    def _try(self, clip: Clip, listener: Listener, previous: Member | None, job_id: int | None) -> bool:
        """Another clip's fault is not this job's."""
        self._attempt.job.bytes_in_hand = clip.size
        try:
            self._read(clip, listener, previous, job_id)
        except (VideoError, inputs.OriginalLost):
            self._reader.close()
            return False
        return True

    def _read(
        self,
        clip: Clip,
        listener: Listener,
        previous: Member | None,
        job_id: int | None,
        progress: Progress | None = None,
    ) -> None:
        video, features = inputs.original_of(clip), self._attempt.scratch / f"{clip.pk}.features"
        facts = self._reader.read(
            clip.pk, video, features, listener=listener, progress=progress, last=not clip.recorded_at
        )
        size = self.readings[-1].facts if self.readings else previous
        is_joined = previous and size and (size.width, size.height) == (facts.width, facts.height)
        self.readings.append(Reading(clip, facts, features, previous.pk if previous and is_joined else None, job_id))


def stream_name(clip: Clip) -> str:
    """A saved state serves only under the settings that it was made with."""
    view = clip.view
    return f"stream-{clip.purpose}-{clip.camera.scorer}-{view.model_id}-{view.tuning_revision}"

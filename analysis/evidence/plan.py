"""What an export would hold if it were made now, and whether it is within the limits."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from django.conf import settings
from django.utils import timezone

from analysis import excerpts
from analysis.errors import Conflict, Refused
from analysis.excerpts import Excerpt
from analysis.models import Camera, Clip, Evidence, Incident, Segment, Verdict
from analysis.selectors.coverage import clips_between, coverage
from ml.video.export import MOST_PIXELS

MAX_HOURS = 2  # of footage. Gaps do not count
BYTES_A_PIXEL = 0.03  # of each frame of a video: 12 Mbit/s at 1080p and 25 frames/s
FILING_SECONDS = 40  # allowed for a closed file to become a clip
LONGEST_NAME = 120  # bytes, so that a file's path stays within what Windows unpacks


@dataclass(frozen=True)
class Plan:
    evidence: Evidence
    excerpt: Excerpt
    incidents: list[Incident]
    seconds: float  # of footage
    is_cut_short: bool = False

    @property
    def still_at(self) -> float:
        """The peak of the most urgent segment."""
        excerpt = self.excerpt
        starts = {clip.pk: excerpt.start_of(clip) for clip in excerpt.clips}
        shown = [each for each in excerpt.segments if each.clip_id in starts]
        peaks = ((each.urgency, starts[each.clip_id] + each.peak_time) for each in shown)
        return max(peaks, default=(0, (excerpt.start + excerpt.end) / 2))[1]

    @property
    def fingerprint(self) -> str:
        told = [(each.pk, each.kind, each.reason, each.review_state) for each in self.incidents]
        return self.excerpt.fingerprint(told, [clip.name for clip in self.excerpt.clips])

    @property
    def name(self) -> str:
        excerpt = self.excerpt
        began = self.evidence.after or self.incidents[0].started_at
        when = f"{excerpt.camera.local(began):%Y-%m-%d %H.%M.%S}" if began else f"incident {self.incidents[0].pk}"
        purpose = "for sharing" if self.evidence.for_sharing else "evidence"
        return f"{file_name(excerpt.camera.name)} {when} {purpose}.zip"

    def awaits_footage(self, asked_at: datetime) -> bool:
        """Whether a live camera is still recording its end, which is in no clip until that file is closed."""
        excerpt, now = self.excerpt, timezone.now()
        wait = timedelta(seconds=settings.LIVE_CLIP_SECONDS + FILING_SECONDS)
        if not (excerpt.camera.stream_url and excerpt.origin and excerpt.origin < asked_at > now - wait):
            return False
        end = min(
            excerpt.origin + timedelta(seconds=excerpt.end), asked_at + timedelta(seconds=excerpts.MARGIN_SECONDS)
        )
        return end > now - wait and not clips_between(excerpt.camera, end, now + wait).exists()

    @property
    def bytes_needed(self) -> int:
        """An estimate of the most disk that making it takes. Each video is there twice while it is being packed."""
        clips = self.excerpt.clips
        video = max(map(_pixel_rate, clips), default=0) * BYTES_A_PIXEL * self.seconds
        return round(2 * video if self.evidence.for_sharing else 3 * video + sum(clip.size for clip in clips))


def plan_of(evidence: Evidence) -> Plan:
    if evidence.after and evidence.before:
        return _of_stretch(evidence, evidence.camera, evidence.after, evidence.before)
    if evidence.incident is None:
        raise Conflict("The incident has since been joined to another, or is gone. Export it again.")
    return _of_incident(evidence, evidence.incident)


def _of_incident(evidence: Evidence, incident: Incident) -> Plan:
    excerpt = excerpts.around(incident, MAX_HOURS * 3600)
    seconds = excerpt.end - excerpt.start
    return Plan(evidence, excerpt, [incident], seconds, is_cut_short=seconds >= MAX_HOURS * 3600)


def _of_stretch(evidence: Evidence, camera: Camera, after: datetime, before: datetime) -> Plan:
    if before <= after:
        raise Refused("The stretch must end after it begins.")
    incidents = camera.incidents.filter(ended_at__gt=after, started_at__lt=before).order_by("started_at")
    standing = incidents.filter(quieted_by=None).exclude(verdict=Verdict.FALSE_ALARM)
    excerpt = excerpts.between(camera, after, before, Segment.objects.filter(incident__in=standing))
    seconds = excerpt.end - coverage(camera, after, before).totals()["gap"]
    if round(seconds) > MAX_HOURS * 3600:
        raise Refused(f"An export holds at most {MAX_HOURS} hours of footage. Choose a shorter stretch.")
    listed = standing if evidence.for_sharing else incidents
    return Plan(evidence, excerpt, list(listed.select_related("verdict_by")), seconds)


def _pixel_rate(clip: Clip) -> float:
    if not (clip.width and clip.height and clip.frames and clip.footage_seconds):
        return MOST_PIXELS * 25
    return min(max(clip.width * clip.height, 640 * 480), MOST_PIXELS) * clip.frames / clip.footage_seconds


def file_name(name: str) -> str:
    """As near to it as every system can unpack, and `sha256sum` can list."""
    name = "".join(each if each.isprintable() else "_" for each in unicodedata.normalize("NFC", name))
    name = re.sub(r'[\\/:*?"<>|]', "_", name).strip(" .") or "_"
    name = re.sub(r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", "_", name, flags=re.IGNORECASE)
    if len(name.encode()) <= LONGEST_NAME:
        return name
    suffix = PurePosixPath(name).suffix[:8]
    return name.encode()[: LONGEST_NAME - len(suffix.encode())].decode(errors="ignore") + suffix

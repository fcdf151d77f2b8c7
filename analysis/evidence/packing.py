"""Writes the zip, a piece at a time, so that memory stays flat however large its files are."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from analysis import storage
from analysis.alerts.messages import title_of
from analysis.errors import Conflict
from analysis.evidence.plan import MAX_HOURS, Plan, file_name
from analysis.models import Clip
from analysis.storage.room import require_room
from ml.runtime.errors import VideoError
from ml.runtime.progress import Progress, part_of
from ml.video.export import NO_FOOTAGE, Exported, Look, export
from ml.video.joining import Piece
from ml.video.playback import make_playback, plays_as_is
from ml.video.wall_clock import in_words

CHUNK_BYTES = 2**20
# By look, each video's and each still's name. The report shows the last still.
FULL: dict[Look, tuple[str, str]] = {
    "plain": ("video.mp4", "still.jpg"),
    "boxes": ("video-with-boxes.mp4", "still-with-boxes.jpg"),
}
FOR_SHARING: dict[Look, tuple[str, str]] = {"blurred": ("video-blurred.mp4", "still-blurred.jpg")}


@dataclass
class Original:
    clip: Clip
    path: str  # in the zip. Empty if the file is lost

    @property
    def correction(self) -> float:
        return self.clip.correction(self.clip.camera)


def pack(plan: Plan, scratch: Path, progress: Progress) -> tuple[Path, list[str]]:
    """The zip, and warnings about what it lacks, which its report has too."""
    excerpt, for_sharing = plan.excerpt, plan.evidence.for_sharing
    names = FOR_SHARING if for_sharing else FULL
    warnings = [f"The incident is longer than {MAX_HOURS} hours. This is only its beginning."] * plan.is_cut_short
    pieces, unplayable = _pieces(plan, scratch, part_of(progress, 0, 0.05))
    if for_sharing:  # a file's name may say more than the copy should
        warnings += ["Some of the footage could not be read, and is left out."] * bool(unplayable)
    else:
        warnings += [f"“{clip.name}” could not be read, and is not in the video." for clip in unplayable]
    if not pieces:
        raise Conflict("None of the footage of that stretch can be read." if unplayable else NO_FOOTAGE)
    videos = {look: scratch / video for look, (video, _) in names.items()}
    filming = part_of(progress, 0.05, 0.9)
    made = export(pieces, excerpt.start, excerpt.end, videos, excerpt.caption, still_at=plan.still_at, progress=filming)
    if for_sharing and not made.has_boxes:
        warnings.append("Nothing here has a box, so the whole picture is blurred.")

    clips = [] if for_sharing else excerpt.clips
    total = sum(path.stat().st_size for path in videos.values()) + sum(clip.size for clip in clips)
    with ZipFile(scratch / "evidence.zip", "w") as file:
        archive = _Archive(file, plan, total, part_of(progress, 0.9, 1))
        for look, (video, still) in names.items():
            archive.add_file(video, videos[look])
            videos[look].unlink()
            archive.add_bytes(still, made.stills[look])
        originals = [_add_original(archive, clip, warnings) for clip in clips]
        archive.add_bytes("report.html", _report(plan, made, [*made.stills.values()][-1], originals, warnings).encode())
        archive.add_bytes("SHA256SUMS", "".join(f"{each}  {name}\n" for name, each in archive.sums.items()).encode())
    return scratch / "evidence.zip", warnings


class _Archive:
    """Files go in uncompressed, since video does not shrink."""

    def __init__(self, file: ZipFile, plan: Plan, total: int, progress: Progress) -> None:
        self._file, self._total, self._progress, self._written = file, total, progress, 0
        self._made_at = timezone.now().astimezone(plan.excerpt.camera.zone).timetuple()[:6]
        self.sums: dict[str, str] = {}
        self._taken: set[str] = set()

    def free_path(self, name: str) -> str:
        """Recorders give the same name in each day's folder, and some systems ignore letter case."""
        paths = (f"originals{f'-{number}' if number > 1 else ''}/{name}" for number in count(1))
        return next(path for path in paths if path.casefold() not in self._taken)

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            self._add(name, path.stat().st_size, iter(lambda: file.read(CHUNK_BYTES), b""))

    def add_bytes(self, name: str, content: bytes) -> None:
        self._add(name, len(content), [content])

    def _add(self, name: str, size: int, chunks: Iterable[bytes]) -> None:
        require_room(size)
        entry, digest = ZipInfo(name, self._made_at), hashlib.sha256()
        entry.file_size, entry.external_attr = size, 0o100644 << 16
        with self._file.open(entry, "w") as member:
            for chunk in chunks:
                self._progress("Packing", min(1.0, self._written / self._total))
                digest.update(chunk)
                self._written += member.write(chunk)
        self.sums[name] = digest.hexdigest()
        self._taken.add(name.casefold())


def _add_original(archive: _Archive, clip: Clip, warnings: list[str]) -> Original:
    """Its listed hash is the one from its arrival, so that a file which has changed since fails the check."""
    path = archive.free_path(file_name(clip.name))
    try:
        archive.add_file(path, storage.fetch(clip.original_key))
    except FileNotFoundError:
        warnings.append(f"The original of “{clip.name}” is lost, and is not in the zip.")
        return Original(clip, "")
    if archive.sums[path] != clip.sha256:
        warnings.append(f"“{clip.name}” has changed since it arrived, so its checksum does not match.")
    archive.sums[path] = clip.sha256
    return Original(clip, path)


def _pieces(plan: Plan, scratch: Path, progress: Progress) -> tuple[list[Piece], list[Clip]]:
    pieces, unplayable, clips = [], [], plan.excerpt.clips
    for number, clip in enumerate(clips):
        progress("Gathering the footage", number / len(clips))
        try:
            video = _playback(clip, scratch, part_of(progress, number / len(clips), (number + 1) / len(clips)))
        except (FileNotFoundError, VideoError):
            unplayable.append(clip)
        else:
            pieces.append(plan.excerpt.piece(clip, video))
    return pieces, unplayable


def _playback(clip: Clip, scratch: Path, progress: Progress) -> Path:
    """Its own copy may be far back in the queue."""
    if clip.playback == Clip.Playback.READY and storage.exists(clip.playback_key):
        return storage.fetch(clip.playback_key)
    original, copy = storage.fetch(clip.original_key), scratch / f"{clip.pk}.mp4"
    if not clip.damaged and plays_as_is(original):
        return original
    make_playback(original, copy, progress, damaged=clip.damaged)
    return copy


def _report(plan: Plan, made: Exported, still: bytes, originals: list[Original], warnings: list[str]) -> str:
    camera, clock = plan.excerpt.camera, plan.excerpt.caption.clock
    context = {
        "evidence": plan.evidence,
        "camera": camera,
        "offset": plan.excerpt.origin and f"{camera.local(plan.excerpt.origin):%z}",
        "asked": plan.excerpt.origin and (clock(plan.excerpt.start), clock(plan.excerpt.end)),
        "shown": (clock(made.start), clock(made.end)),
        "gaps": [(clock(start), clock(end), end - start) for start, end in made.gaps],
        "still": base64.b64encode(still).decode(),
        "still_time": clock(made.still_time),
        "incidents": [(each, title_of(each)) for each in plan.incidents],
        "models": sorted({clip.model_number for clip in plan.excerpt.clips if clip.model_number}),
        "is_provisional": any(clip.provisional for clip in plan.excerpt.clips),
        "originals": originals,
        "warnings": warnings,
        "made_at": in_words(timezone.now(), camera.zone),
        "release": settings.RELEASE,
    }
    return render_to_string("reports/evidence.html", context)

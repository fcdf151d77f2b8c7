"""The copy of a clip that browsers play, in which every frame's media time is the time that the reader gives it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path

from av.container import OutputContainer

from ml.runtime.progress import Progress, quiet
from ml.video.audio import Sound, has_sound, sound_plays_as_is
from ml.video.container import open_container
from ml.video.demuxing import Demuxer
from ml.video.reader import Video, open_video
from ml.video.remuxing import FRAMES_TRIED, CannotRemux, Remuxer
from ml.video.video_file import FileSource
from ml.video.writing import Encoder, new_mp4

STAGE = "Preparing playback"
MOST_PIXELS = 1920 * 1088  # of a re-encoded copy; more would cost much time and show little more in a page
# A plain MP4's whole index is loaded for every thumbnail, at about 90 bytes a frame. Past this, a copy is fragmented.
LONG_FRAMES = 500_000
LONG_BYTES = 10**9  # for a file that states no length


def plays_as_is(source: Path, frames_tried: int = FRAMES_TRIED) -> bool:
    """Whether the original can be served in place of a copy. Like remuxing, this decodes only the first frames."""
    with suppress(CannotRemux), _remuxer(source, frames_tried) as (video, demuxer, remuxer):
        if _is_long(video, source):
            return False
        is_mp4 = not demuxer.container.metadata.get("major_brand", "qt").startswith("qt")
        if not (is_mp4 and demuxer.container.format.name.startswith("mov")):
            return False
        if len(demuxer.container.streams.video) > 1 or any(remuxer.retimed for _ in remuxer.packets()):
            return False
        if not demuxer.container.streams.audio:
            return True
        with open_container(source) as (container, _):
            return sound_plays_as_is(container)
    return False


def make_playback(source: Path, out_mp4: Path, progress: Progress = quiet, *, damaged: bool = False) -> list[str]:
    """Write the copy, remuxed where browsers play the packets and re-encoded otherwise, and return notes on it.

    Remuxing decodes only the first frames, so damage deep inside a packet gets past it and may stop a browser there.
    Whoever has decoded the whole clip knows (`Video.damaged`), and then asks again with `damaged=True`.
    """
    if not damaged:
        with suppress(CannotRemux), _remuxer(source) as (video, demuxer, remuxer):
            return _remux(video, demuxer, remuxer, out_mp4, progress)
    with open_video(source) as video:
        return _transcode(source, video, out_mp4, progress)


def _is_long(video: Video, source: Path) -> bool:
    if video.expected_duration is None:
        return source.stat().st_size > LONG_BYTES
    return video.expected_duration / video.source.step > LONG_FRAMES


@contextmanager
def _remuxer(source: Path, frames_tried: int = FRAMES_TRIED) -> Iterator[tuple[Video, Demuxer, Remuxer]]:
    with open_video(source) as video, ExitStack() as resources:
        if not isinstance(video.source, FileSource):
            raise CannotRemux
        demuxer = Demuxer(source, resources)
        yield video, demuxer, Remuxer(video, demuxer, frames_tried)


def _remux(video: Video, demuxer: Demuxer, remuxer: Remuxer, out_mp4: Path, progress: Progress) -> list[str]:
    notes: list[str] = []
    with new_mp4(out_mp4, _is_long(video, demuxer.path)) as output:
        copy = output.add_stream_from_template(demuxer.stream, opaque=True)
        copy.codec_context.sample_aspect_ratio = demuxer.stream.sample_aspect_ratio or Fraction(1)
        with _sound(demuxer.path, video, output, notes) as sound:
            for packet, time in remuxer.packets():
                progress(STAGE, min(1.0, demuxer.position / demuxer.size))
                if sound:
                    sound.write_until(time, remuxer.offset)
                packet.stream = copy
                output.mux_one(packet)
            if sound:
                sound.write_until(remuxer.end, remuxer.offset, last=True)
    return notes


def _transcode(source: Path, video: Video, out_mp4: Path, progress: Progress) -> list[str]:
    scale = min(1.0, (MOST_PIXELS / (video.width * video.height)) ** 0.5)
    width, height = max(1, round(video.width * scale)), max(1, round(video.height * scale))
    notes = [f"The copy for playback is reduced to {width}×{height}; the original is what is scored."] * (scale < 1)
    with new_mp4(out_mp4, _is_long(video, source)) as output:
        encoder = Encoder(output, width, height, video.source.step)
        with _sound(source, video, output, notes) as sound:
            for frame in video:
                progress(STAGE, video.share_read)
                shows_as_stored = video.layout.upright and not frame.picture.interlaced_frame
                encoder.write(frame.picture if shows_as_stored else frame.bgr(height), frame.time)
                if sound:
                    sound.write_until(frame.time, video.clock.offset)
            encoder.finish()
            if sound:
                sound.write_until(video.clock.time + video.clock.step, video.clock.offset, last=True)
    return notes


@contextmanager
def _sound(source: Path, video: Video, output: OutputContainer, notes: list[str]) -> Iterator[Sound | None]:
    """The source's sound, read apart from its pictures, or None. Adds a note if there is some that can't be kept."""
    if not isinstance(video.source, FileSource) or not video.source.has_sound_track:
        yield None
        return
    with open_container(source) as (container, _):
        sound = Sound(container, output) if has_sound(container) else None
        yield sound
    if not (sound and sound.kept):
        notes.append("The sound could not be read, so playback is silent.")
    elif sound.dropouts:
        notes.append(
            f"Playback has a stretch with no sound ({sound.dropouts.where}): "
            "there the sound is missing, damaged or on another track."
        )

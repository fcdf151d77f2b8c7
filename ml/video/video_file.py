"""A video file as a source of pictures."""

from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel

from ml.runtime.errors import VideoError
from ml.video import metadata
from ml.video.container import STILL_IMAGE, moving_streams
from ml.video.decoding import Decoding
from ml.video.demuxing import Demuxer
from ml.video.frame_skipping import Demand
from ml.video.notes import clock_time
from ml.video.source import NO_SEEKING, Pictures, Source
from ml.video.timestamps import Clock

GPU_CODECS = ("h264", "hevc", "vp9")
FEWEST_GPU_PIXELS = 1280 * 720  # smaller pictures are expected to cost more to fetch from the GPU than to decode
HARMLESS_LEAD_IN = 1.0  # seconds before the first keyframe; recorders that split files by size leave a little in each


class FileSource(Source):
    def __init__(self, path: Path, resources: ExitStack, demand: Demand, gpu: bool) -> None:
        demuxer = Demuxer(path, resources)
        container, stream = demuxer.container, demuxer.stream
        self._decoding = Decoding(demuxer, demand)
        self._on_gpu = None
        if gpu and stream.codec_context.name in GPU_CODECS and stream.width * stream.height >= FEWEST_GPU_PIXELS:
            with suppress(VideoError):  # no driver, or no decoder on this GPU
                on_gpu = Demuxer(path, resources, HWAccel("cuda", allow_software_fallback=True))
                self._on_gpu = Decoding(on_gpu, demand)
        self._format = container.format.name
        self._tracks = len(moving_streams(container))
        self._stated_step = metadata.stated_step(container, stream)
        self._cut_short = metadata.is_cut_short(path, container)
        self.step = self._stated_step or 1 / metadata.ASSUMED_RATE
        self.has_reliable_pts = self._format.startswith(metadata.RELIABLE_PTS_FORMATS)
        self.pixel_aspect = stream.sample_aspect_ratio
        self.header_time = metadata.header_time(path, container, stream)
        self.expected_duration = metadata.stated_duration(container, stream)
        self.has_sound_track = bool(container.streams.audio)

    @property
    def share_read(self) -> float:
        demuxer = self._decoding.demuxer
        return min(1.0, demuxer.position / demuxer.size)

    @property
    def damaged(self) -> bool:
        return self._decoding.damaged

    @property
    def unread(self) -> str:
        if self._cut_short:
            return "The file is cut short"
        if self._decoding.lost_footage:
            return "Damaged parts were skipped"
        if self._decoding.lead_in * self.step > HARMLESS_LEAD_IN:
            return "The start could not be decoded"
        return "Not every video track was read" if self._tracks > len(self._decoding.codecs) else ""

    def seek(self, seconds: float) -> None:
        try:
            for decoding in filter(None, (self._decoding, self._on_gpu)):
                container = decoding.demuxer.container
                container.seek((container.start_time or 0) + round(seconds * av.time_base))
        except av.FFmpegError as error:
            raise VideoError(NO_SEEKING) from error

    def pictures(self) -> Pictures:
        count = 0
        for picture in self._with_fallback(self._on_gpu) if self._on_gpu else self._decoding.pictures():
            count += 1
            yield picture
        if not count:
            raise VideoError("No frame of the video can be decoded: it is damaged, encrypted or empty.")
        if count == 1 and self._format in ("gif", "jpeg_pipe"):
            raise VideoError(STILL_IMAGE)

    def _with_fallback(self, on_gpu: Decoding) -> Pictures:
        """A GPU's error may be the GPU's fault and not the file's, so software takes over from that very frame."""
        in_software, self._decoding = self._decoding, on_gpu
        given = 0
        for picture in on_gpu.pictures():
            if on_gpu.failed:
                break
            given += 1
            yield picture
        if on_gpu.failed or not given:
            self._decoding = in_software
            yield from islice(in_software.pictures(), given, None)

    def notes(self, clock: Clock) -> list[str]:
        notes = self._decoding.notes()
        if self._tracks > len(self._decoding.codecs):
            notes.append(f"The file has {self._tracks} video tracks, and not all of them are read.")
        if not (clock.has_stamps or self._stated_step):
            notes.append(f"The file states no times and no frame rate, so {metadata.ASSUMED_RATE} frames/s is assumed.")
        if self._cut_short:
            notes.append(f"The file is cut short; it was read as far as it goes, to {clock_time(clock.time)}.")
        return notes

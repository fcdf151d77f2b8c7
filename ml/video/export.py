"""A stretch of a clip with its boxes burnt in, as an MP4 to share."""

from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from ml.formats.result import Result
from ml.video.audio import Sound, has_sound
from ml.video.container import open_container
from ml.video.drawing import draw_boxes
from ml.video.stills import SAME_TIME, frames_from
from ml.video.writing import Encoder, new_mp4

MOST_ROWS = 1080


def export_annotated(
    playback_mp4: Path, result: Result, first_frame: int, last_frame: int, out_mp4: Path, rows: int | None = None
) -> None:
    """Both ends are included. With `rows` it is a preview: scaled to that height, and silent."""
    times = result.times[first_frame : last_frame + 1]
    start, end = float(times[0]), float(times[-1])
    step = float(np.median(np.diff(times))) if len(times) > 1 else 0.1
    height = rows or min(result.height, MOST_ROWS)
    with ExitStack() as resources:
        frames = resources.enter_context(closing(frames_from(playback_mp4, start)))
        output = resources.enter_context(new_mp4(out_mp4))
        encoder = Encoder(output, max(1, round(height * result.width / result.height)), height, step)
        sound = None
        if rows is None:
            container, stream = resources.enter_context(open_container(playback_mp4))
            if has_sound(container) and stream.time_base:
                container.seek(int(start / stream.time_base), stream=stream)
                sound = Sound(container, output)
        for frame in frames:
            if frame.time > end + SAME_TIME:
                break
            number = first_frame + int(np.searchsorted(times, frame.time - SAME_TIME))
            time = max(0.0, frame.time - start)
            encoder.write(draw_boxes(frame.bgr(height), result.boxes.between(number, number), result.width), time)
            if sound:
                sound.write_until(time, -start)
        encoder.finish()
        if sound:
            sound.write_until(end - start + step, -start, last=True)

"""The largest footage that Oddframe takes. Uploads, imports and the commands all check against these."""

from ml.runtime.errors import VideoError

GIGABYTE = 10**9
MAX_BYTES = 100 * GIGABYTE  # of a file; for a zip or a folder of frames, of all that it holds
MAX_SECONDS = 48 * 3600  # of footage, not counting gaps in the recording
MAX_FRAMES = MAX_SECONDS * 60
MAX_SIDE = 16384
MAX_PIXELS = 8192 * 4608
MAX_IMAGES = 3_000_000  # in a zip or a folder, whose whole listing is held in memory: a day at 30 frames/s
MAX_IMAGE_BYTES = 256 * 10**6  # 8K in 16-bit colour, uncompressed


def check_bytes(size: int, what: str = "The file") -> None:
    if size > MAX_BYTES:
        raise VideoError(
            f"{what} is {size / GIGABYTE:,.1f} GB, over the limit of {MAX_BYTES // GIGABYTE} GB: "
            "split it into shorter recordings."
        )


def check_picture(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise VideoError(f"The picture is {width}×{height} pixels, over the limit of 8K (8192×4608).")


def check_length(seconds: float, frames: int) -> None:
    if seconds > MAX_SECONDS:
        raise VideoError(
            f"The recording is longer than the limit of {MAX_SECONDS // 3600} hours: split it into shorter ones."
        )
    if frames > MAX_FRAMES:
        raise VideoError(f"The recording has more than the limit of {MAX_FRAMES:,} frames: split it into shorter ones.")

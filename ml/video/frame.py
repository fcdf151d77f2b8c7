"""A decoded frame, and how its stored pixels become the picture as displayed."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

# Formats whose first plane is 8-bit luma, which needs no conversion.
PLANAR_8_BIT = frozenset(
    {"gray", "nv12", "nv21", "nv16"}
    | {f"yuv{kind}{chroma}p" for kind in ("", "j") for chroma in (420, 422, 444, 440, 411)}
)
WIDEST_PIXEL = 8  # a pixel aspect beyond this is a broken header

Halvings = dict[tuple[int, int], np.ndarray]  # by width and height


def usable_aspect(stated: Fraction | None) -> Fraction:
    return stated if stated and 1 / WIDEST_PIXEL <= stated <= WIDEST_PIXEL else Fraction(1)


@dataclass(frozen=True)
class Layout:
    """A clip's displayed size, and the turns and flips that lead there. Fixed by its first frame."""

    width: int
    height: int
    transposed: bool = False
    flip_x: bool = False  # both flips come after transposing
    flip_y: bool = False
    # Kept from frame to frame: setting up a conversion costs more than running it.
    converter: VideoReformatter = field(default_factory=VideoReformatter, compare=False, repr=False)

    @classmethod
    def of(cls, picture: av.VideoFrame, pixel_aspect: Fraction | None) -> "Layout":
        width, height = max(1, round(picture.width * usable_aspect(pixel_aspect))), picture.height
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(width, height)
        # The matrix shows the stored point (x, y) at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(height, width, transposed=True, flip_x=c < 0, flip_y=b < 0)
        return cls(width, height, flip_x=a < 0, flip_y=d < 0)

    @property
    def upright(self) -> bool:
        return not (self.transposed or self.flip_x or self.flip_y)

    @property
    def mirrored(self) -> bool:
        return self.transposed ^ self.flip_x ^ self.flip_y

    def stored_size(self, rows: int) -> tuple[int, int]:
        """The (columns, rows) to scale a stored picture to, so that it has `rows` rows once turned."""
        columns = max(1, round(rows * self.width / self.height))
        return (rows, columns) if self.transposed else (columns, rows)

    def turn(self, pixels: np.ndarray) -> np.ndarray:
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.flip_x:
            pixels = cv2.flip(pixels, 1)
        if self.flip_y:
            pixels = cv2.flip(pixels, 0)
        return pixels


@dataclass(slots=True)
class Frame:
    """One frame of a clip. Its pixels are converted only when asked for, into arrays that the caller owns."""

    index: int
    time: float
    after_gap: bool
    picture: av.VideoFrame
    layout: Layout
    decoded: bool = True  # if not (see `open_video`), its picture is that of the last frame that was
    _halved: Halvings = field(default_factory=dict, repr=False)  # of its luma, which is wanted at several sizes

    def luma(self, rows: int) -> np.ndarray:
        """Brightness from 0 (black) to 255 (white) as uint8 [rows, columns], in the displayed shape."""
        picture = self.picture
        if picture.format.name not in PLANAR_8_BIT:
            picture = self.layout.converter.reformat(picture, format="gray", dst_color_range=ColorRange.JPEG, threads=1)
        plane = picture.planes[0]
        shape, strides = (plane.height, plane.width), (plane.line_size, 1)
        pixels: np.ndarray = np.ndarray(shape, np.uint8, memoryview(plane), strides=strides)
        if picture.interlaced_frame:
            pixels = pixels[::2]  # one field: the other was taken at another moment, and combs whatever moves
        pixels = _shrink(pixels, *self.layout.stored_size(rows), self._halved)
        if _is_full_range(picture.format.name, picture.color_range):
            return self.layout.turn(pixels.copy())
        return self.layout.turn(cv2.addWeighted(pixels, 255 / 219, pixels, 0, -16 * 255 / 219))

    def bgr(self, rows: int | None = None, *, quickly: bool = False) -> np.ndarray:
        """The picture as displayed, as uint8 [rows, columns, 3]; at full size unless `rows` is given.

        `quickly` is several times faster, and may be a level or two darker.
        """
        layout, picture = self.layout, self.picture
        size = layout.stored_size(rows or layout.height)
        columns, lines = (size[0], picture.height) if picture.interlaced_frame else size
        scaling = Interpolation.AREA if columns < picture.width else Interpolation.BICUBIC
        if not quickly:
            scaling |= Interpolation.ACCURATE_RND
        elif columns < picture.width <= 2 * columns:
            scaling = Interpolation.BILINEAR
        converted = layout.converter.reformat(picture, columns, lines, "bgr24", interpolation=scaling, threads=1)
        pixels = converted.to_ndarray()
        if picture.interlaced_frame:
            pixels = _shrink(pixels[::2], *size, {})
        return layout.turn(np.array(pixels, order="C", copy=converted is picture or None))


@cache
def _is_full_range(pixel_format: str, color_range: int) -> bool:
    if color_range == ColorRange.UNSPECIFIED:
        return pixel_format.startswith(("yuvj", "gray"))
    return color_range == ColorRange.JPEG


def _shrink(pixels: np.ndarray, columns: int, rows: int, halved: Halvings) -> np.ndarray:
    """Scale so that every source pixel counts, which averages noise away, at a fraction of INTER_AREA's cost.

    OpenCV is fast at exact halving and at bilinear scaling, and bilinear skips no pixel when it less than halves.
    """
    height, width = pixels.shape[:2]
    while width > 2 * columns or height > 2 * rows:
        width = width // 2 if width >= 2 * columns else width
        height = height // 2 if height >= 2 * rows else height
        if (width, height) not in halved:
            halved[width, height] = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
        pixels = halved[width, height]
    if (width, height) == (columns, rows):
        return pixels
    return cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_LINEAR)

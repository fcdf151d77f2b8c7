"""The small picture that motion is measured on, and its square cells."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ml.video.reader import Frame

PIXELS = 300 * 200  # whatever the clip's size and shape, so that the cost of a frame is the same
CELL = 5  # pixels; a cell holds at most one tracked point


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    picture_rows: int  # before the picture is cut to whole cells

    @classmethod
    def of(cls, width: int, height: int) -> Self:
        rows = max(2, round((PIXELS * height / width) ** 0.5 / CELL), -(-2 * height // width))
        return cls(rows, round(rows * CELL * width / height) // CELL, rows * CELL)

    @property
    def cell(self) -> float:
        """A cell's side, in picture heights."""
        return 1 / self.rows

    def picture(self, frame: Frame) -> np.ndarray:
        return frame.luma(self.picture_rows)[:, : self.columns * CELL]

    def cell_means(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, (self.columns, self.rows), interpolation=cv2.INTER_AREA)

    def cells_of(self, pixels: np.ndarray) -> np.ndarray:
        """The number of the cell, counted row by row, that each [x, y] in the picture lies in."""
        column, row = ((pixels + 0.5) * (1 / CELL)).astype(np.intp).T
        return row * self.columns + column

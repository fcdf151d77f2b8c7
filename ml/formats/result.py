"""What scoring a clip gives: a score for each frame, the flagged segments and their boxes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ml.formats.archive import Format, prefixed, under

FORMAT = Format("result", version=2)

MOTION_ONLY = "Motion only"  # a caveat
Judgement = Literal["ok", "partial", "wrong_view", "too_short", "too_small"]


@dataclass
class Boxes:
    """Aligned arrays, one row a box, sorted by frame. Positions are whole pixels of the picture as displayed."""

    frame: np.ndarray
    x: np.ndarray
    y: np.ndarray
    w: np.ndarray
    h: np.ndarray
    score: np.ndarray

    def __post_init__(self) -> None:
        for name in ("frame", "x", "y", "w", "h"):
            column = np.asarray(getattr(self, name))
            setattr(self, name, column if column.dtype == np.int32 else np.rint(column).astype(np.int32))
        self.score = np.asarray(self.score, np.float32)

    @classmethod
    def empty(cls) -> "Boxes":
        return cls(*np.zeros((6, 0)))

    @classmethod
    def join(cls, parts: Sequence["Boxes"]) -> "Boxes":
        columns = zip(*(vars(part).values() for part in [cls.empty(), *parts]), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | np.ndarray) -> "Boxes":
        return Boxes(*(column[rows] for column in vars(self).values()))

    def between(self, first: int, last: int) -> "Boxes":
        """The boxes of these frames, both included."""
        # Bounds of the column's own type, or NumPy would convert the whole column for each search.
        start, stop = np.searchsorted(self.frame, np.array([first, last + 1], np.int32))
        return self[start:stop]

    def as_json(self) -> list[dict[str, Any]]:
        columns = {name: column.tolist() for name, column in vars(self).items()} | {"score": _shortened(self.score)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@dataclass
class Segment:
    first_frame: int
    last_frame: int  # included
    start: float
    end: float
    peak: float
    peak_frame: int
    reason: str  # in words, from the measurements
    kind: str  # a short slug to filter by
    signature: Any = None  # JSON-able; see ml.events.likeness
    label: str | None = None  # what it shows, one of ml.appearance.labels
    incident: int | None = None  # shared by the segments of one incident, among the clips that were scored together

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "signature"}


@dataclass
class Result:
    width: int
    height: int
    threshold: float
    notes: list[str]
    times: np.ndarray  # float64 seconds, one for each decoded frame
    scores: np.ndarray  # float32, 0 to 1
    segments: list[Segment] = field(default_factory=list)
    boxes: Boxes = field(default_factory=Boxes.empty)
    provisional: bool = False  # scored against itself, for want of normal footage
    judgement: Judgement = "ok"
    caveat: str = ""  # a short phrase that says what was not judged, unless all was
    moved: bool = False  # the camera had moved, and was registered to its learned view

    def save(self, path: Path) -> None:
        document = self._facts() | {"segments": [asdict(segment) for segment in self.segments]}
        FORMAT.save(path, document, {"times": self.times, "scores": self.scores} | prefixed("boxes", vars(self.boxes)))

    @classmethod
    def load(cls, path: Path) -> "Result":
        document, arrays = FORMAT.load(path)
        return cls(
            **{name: document[name] for name in _FACTS if name in document},
            times=arrays["times"],
            scores=arrays["scores"],
            segments=[Segment(**segment) for segment in document["segments"]],
            boxes=Boxes(**under("boxes", arrays)),
        )

    def as_json(self) -> dict[str, Any]:
        """The document that the `score` command writes and the REST API serves."""
        return self._facts() | {
            "times": np.round(self.times, 6).tolist(),
            "scores": _shortened(self.scores),
            "segments": [segment.as_json() for segment in self.segments],
            "boxes": self.boxes.as_json(),
        }

    def _facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FACTS}


_FACTS = ("width", "height", "threshold", "notes", "provisional", "judgement", "caveat", "moved")


def _shortened(scores: np.ndarray) -> list[float]:
    """Scores without the digits that widening a float32 makes up."""
    return np.round(scores.astype(np.float64), 7).tolist()

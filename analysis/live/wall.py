"""A live camera's tile on the wall. A message is a line of JSON and then a JPEG, so boxes stay with their frame."""

import asyncio
import json
import time
from datetime import datetime

from analysis import events
from ml.formats.result import Boxes, Segment
from ml.video.frame import Frame
from ml.video.stills import to_jpeg

ROWS, ROWS_OF_A_FEW, A_FEW = 360, 540, 4
QUALITY = 70
POSTER_SECONDS = 10  # how old the picture is that a wall opens with


class Tile:
    def __init__(self, camera_id: int) -> None:
        self.watched = 0  # how many of this worker's cameras are on somebody's wall, if this one is
        self._camera_id = camera_id
        self._poster_at = 0.0
        self._loop = asyncio.Runner()  # the channel layer keeps a connection for each loop

    @property
    def wants_picture(self) -> bool:
        return bool(self.watched) or time.monotonic() - self._poster_at >= POSTER_SECONDS

    def show(
        self,
        frame: Frame,
        at: datetime,
        boxes: Boxes,
        score: float | None = None,
        threshold: float | None = None,
        incident: Segment | None = None,
    ) -> None:
        """The score is None while the camera has no model."""
        layout = frame.layout
        facts = {
            "camera": self._camera_id,
            "at": at.isoformat(),
            "width": layout.width,
            "height": layout.height,
            "score": score,
            "threshold": threshold,
            "boxes": [{name: box[name] for name in ("x", "y", "w", "h", "score")} for box in boxes.as_json()],
            "incident": incident and {"kind": incident.kind, "label": incident.label, "reason": incident.reason},
        }
        rows = min(layout.height, ROWS_OF_A_FEW if 0 < self.watched <= A_FEW else ROWS)
        message = json.dumps(facts).encode() + b"\n" + to_jpeg(frame.bgr(rows), QUALITY)
        if time.monotonic() - self._poster_at >= POSTER_SECONDS:
            self._poster_at = time.monotonic()
            events.show_picture(events.wall_group(self._camera_id), message)
        if self.watched:
            self._loop.run(events.show_on_wall(self._camera_id, message))

    def close(self) -> None:
        self._loop.close()

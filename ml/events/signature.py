"""A segment's signature: what each of its odd tracks is, how it looks and how it behaves. It is stored as JSON."""

import base64
import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from ml.runtime.errors import InputError

VERSION = 2
Signature = dict[str, Any]


@dataclass(frozen=True)
class OddTrack:
    """Lengths are in picture heights of the learned view. The order of the fields is part of the stored format."""

    kind: str  # why it is odd, one of ml.events.incidents.KINDS
    x: float  # of the centre
    y: float
    width: float
    height: float
    heading: float = 0.0  # radians
    pace: float = 0.0  # this and the next two are ml.scorers.graph.cues
    glide: float = 0.0
    bulk: float = 0.0
    label: str | None = None
    look: str = ""  # its packed embedding, if it had a look

    @property
    def embedding(self) -> np.ndarray:
        """A unit vector, or an empty one."""
        numbers = np.frombuffer(base64.b64decode(self.look), np.int8).astype(np.float32)
        return numbers / math.sqrt(numbers @ numbers or 1)


def packed(embedding: np.ndarray) -> str:
    """One byte for each number, as text. Nothing for the zeros of a track that had no look."""
    if not embedding.any():
        return ""
    return base64.b64encode(np.rint(embedding / abs(embedding).max() * 127).astype(np.int8).tobytes()).decode()


def signature_of(tracks: Iterable[OddTrack]) -> Signature:
    rows = [[round(value, 3) if isinstance(value, float) else value for value in astuple(each)] for each in tracks]
    return {"version": VERSION, "tracks": rows}


def tracks_of(signature: Signature | None) -> list[OddTrack]:
    if not signature:
        return []
    if signature["version"] > VERSION:
        raise InputError("These segments were found by a newer Oddframe; upgrade to compare them.")
    if signature["version"] == 1:
        signature = _from_version_1(signature)
    return [OddTrack(*row) for row in signature["tracks"]]


def _from_version_1(signature: Signature) -> Signature:
    """It had neither labels nor looks, and kept glimpses of tracks."""
    tracks = []
    for old in signature["movers"]:
        kind, cues = old["kind"], old.get("excess")
        if kind in ("stay", "pattern"):
            cues = 0.0, 0.0, 0.0
        elif not cues:
            # Plain measures stand in for the missing cues. They depend on perspective, so they hold at one place only.
            kind, area = kind if kind == "direction" else "place", old["width"] * old["height"] + 1e-4
            cues = math.log(old["speed"] + 0.02), -math.log(old["sway"] + 0.05), math.log(area)
        if not old.get("faint"):
            tracks.append(OddTrack(kind, *(old[name] for name in ("x", "y", "width", "height", "heading")), *cues))
    return signature_of(tracks)

"""Finds the empty scene in footage that nobody has sorted. Somebody may lie there for minutes, and is no scenery."""

from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ml.formats.features import Features
from ml.scene.backgrounds import Backgrounds, Window, distinct, windows_of
from ml.scorers.objects.search import bodies_in, painted_out
from ml.tracking.foreground import BackgroundModel
from ml.tracking.stills import Lighting

COMPARABLE = 0.15  # the share of pixels in which two pictures may differ, for the differences to be things
RIM = np.ones((7, 7), np.uint8)
EDGE = np.ones((3, 3), np.uint8)


def cleared_backgrounds(clips: Sequence[Features], unsorted: Set[Path], can_look: bool) -> Backgrounds:
    """Those of unsorted clips are without whatever is not always there, and without anybody who plainly lies."""
    windows = windows_of(clips)
    chosen = distinct(windows)
    bodies: dict[Lighting, np.ndarray] = {}
    for place, window in enumerate(chosen):
        if window.path not in unsorted:
            continue
        picture = window.picture
        for other in windows:
            picture = picture if other is window else _without_newcomers(picture, other)
        if can_look:  # for one who lies there from the first file to the last. A search takes a second
            lighting = Lighting.of(picture)
            if lighting not in bodies:
                bodies[lighting] = bodies_in(window.still)
            picture = painted_out(picture, bodies[lighting])
        chosen[place] = replace(window, picture=picture)
    return replace(Backgrounds.of(chosen, windows), bodies=np.vstack([np.zeros((0, 4)), *bodies.values()]))


def _without_newcomers(picture: np.ndarray, other: Window) -> np.ndarray:
    """The picture, with the other's scenery in place of each solid thing that the other lacks."""
    foreground = BackgroundModel(picture, [other.picture], other.flutter, 0).update(picture, 0)
    if foreground.mask.mean() > COMPARABLE:
        return picture
    cleared, scenery = picture.copy(), foreground.learned[0]
    for row in filter(foreground.is_solid, range(len(foreground.blobs.areas))):
        blob = (foreground.blobs.labels == row + 1).view(np.uint8)
        outline = cv2.morphologyEx(blob, cv2.MORPH_GRADIENT, EDGE).view(bool)
        # A thing in the other picture leaves a blob too, but its outline shows there and not here.
        here, there = (cv2.morphologyEx(each, cv2.MORPH_GRADIENT, EDGE)[outline].mean() for each in (picture, scenery))
        if here > there:
            cv2.copyTo(scenery, cv2.dilate(blob, RIM), cleared)
    return cleared

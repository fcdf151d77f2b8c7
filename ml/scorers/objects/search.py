"""Searches one picture for somebody lying, when there is no empty scene to compare it with."""

import cv2
import numpy as np

from ml.appearance.crops import crop, square_around, well_lit
from ml.appearance.encoder import PATCH, TRAINED_SIDE
from ml.appearance.looks import CLOSE, log_odds_by_patch, look_at
from ml.tracking.geometry import OUTWARDS, overlaps
from ml.tracking.scale import PersonHeight

BANDS, ROWS = 2, 26  # the picture is scanned in bands, which together are this many patches high
MOST_TILES = 8  # in a band; a wider picture is squeezed
MOST_SPOTS = 4
BODY = PersonHeight().at_middle  # in picture heights
REACH = 4  # patches from a spot's peak
ZOOMS = (0.55, 0.72)
PERHAPS, SURELY = -1.5, 1.4  # log-odds of lying
PEAK_WEIGHT = 0.2  # of the scan's own log-odds, beside those of the close looks
SPOT, WHOLE = 1.5, 3.0  # how far below its peak they fall, in a spot and over a whole body


def bodies_in(still: np.ndarray) -> np.ndarray:
    """[n, 4]: the boxes in which somebody seems to lie."""
    log_odds, bodies = _scan(still), np.zeros((0, 4))
    patch = np.tile([still.shape[1] / still.shape[0] / log_odds.shape[1], 1 / ROWS], 2)
    for peak, spot in _spots(log_odds, PERHAPS, SPOT):
        box = spot * patch
        is_known = overlaps(bodies, box + OUTWARDS * BODY / 2).any()
        if not is_known and _shows_lying(still, box, SURELY - PEAK_WEIGHT * max(peak, 0)):
            bodies = np.vstack([bodies, _narrowed(still, box)])
    return bodies


def painted_out(picture: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    hole = np.zeros(picture.shape[:2], np.uint8)
    for left, top, right, bottom in np.rint((bodies + OUTWARDS / ROWS) * len(picture)).clip(0).astype(int):
        hole[top:bottom, left:right] = 1
    return cv2.inpaint(picture, hole, 3, cv2.INPAINT_TELEA)


def _scan(still: np.ndarray) -> np.ndarray:
    """Each patch's log-odds of lying. The encoder places things well only in tiles of the size that it learned on."""
    columns = int(np.clip(round(ROWS * still.shape[1] / still.shape[0]), 1, MOST_TILES * TRAINED_SIDE))
    picture = well_lit(cv2.resize(still, (columns * PATCH, ROWS * PATCH), interpolation=cv2.INTER_AREA))
    edges = PATCH * np.linspace(0, columns, max(1, round(columns / TRAINED_SIDE)) + 1).round().astype(int)
    bands = (np.hsplit(band, edges[1:-1]) for band in np.vsplit(picture, BANDS))
    return np.block([[log_odds_by_patch(tile, "lying") for tile in band] for band in bands])


def _spots(log_odds: np.ndarray, least: float, fall: float) -> list[tuple[float, np.ndarray]]:
    """The highest peaks, each with its box in patches."""
    is_peak = (log_odds == cv2.dilate(log_odds, np.ones((2 * REACH - 1,) * 2, np.uint8))) & (log_odds > least)
    spots = []
    for y, x in np.argwhere(is_peak)[np.argsort(-log_odds[is_peak], kind="stable")[:MOST_SPOTS]].tolist():
        near, spot = np.s_[max(y - REACH, 0) : y + REACH + 1, max(x - REACH, 0) : x + REACH + 1], np.zeros_like(is_peak)
        spot[near] = log_odds[near] > log_odds[y, x] - fall
        labels = cv2.connectedComponents(spot.view(np.uint8))[1]
        left, top, width, height = cv2.boundingRect((labels == labels[y, x]).view(np.uint8))
        spots.append((float(log_odds[y, x]), np.array([left, top, left + width, top + height])))
    return spots


def _shows_lying(still: np.ndarray, box: np.ndarray, bar: float) -> bool:
    looks = (look_at(crop(still, box, BODY, CLOSE, zoom)).log_odds("lying") for zoom in ZOOMS)
    first = next(looks)
    return first > PERHAPS and (first + next(looks)) / 2 > bar


def _narrowed(still: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A scan's spot may lie beside the body, or on a part of it. A scan of the crop around it is nearer."""
    left, top, side = square_around(still, box, BODY, ZOOMS[0])
    log_odds = log_odds_by_patch(crop(still, box, BODY, CLOSE, ZOOMS[0]), "lying")
    return (_spots(log_odds, -np.inf, WHOLE)[0][1] * side / len(log_odds) + (left, top, left, top)) / len(still)

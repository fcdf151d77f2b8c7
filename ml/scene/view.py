"""Whether footage shows this camera's view, or that of a wrong, moved or covered camera.

Views are compared by the layout of their edges in a thumbnail, each part scaled to the same contrast, so that light,
exposure and passers-by change little.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ml.formats.archive import Arrays
from ml.formats.features import Chunk, Features
from ml.scene.backgrounds import Backgrounds
from ml.scene.registration import IDENTITY, Registration
from ml.tracking.foreground import shrink
from ml.tracking.grouping import connect
from ml.tracking.stills import StillReader
from ml.video.notes import clock_time
from ml.video.reader import Frame

ROWS, COLUMNS = 36, 48
SAMPLE_SECONDS = 0.5
SAMPLES_TO_CHANGE = 3  # in a row, so that a flash or someone brushing past the lens is no change of view
NOISE = 0.15  # the share of its detail by which a thumbnail may differ from another and be as good
NUDGE = 1  # thumbnail pixels (2 to 3% of the picture) that a camera may sway and keep its view

SAME_VIEW = 0.35  # the likeness at which two pictures show one view
SAME_LOOK = 0.8  # ... and at which one can stand for the other
HALF_MARGIN = 0.15  # half a picture needs this much more to show the view, when something large fills the rest
DOUBTFUL = 0.2  # as a margin over the least likeness
BLANK = 0.25  # half a picture with under this share of its usual detail is covered
FIRST_RETRY, LONGEST_RETRY = 0.4, 30.0  # seconds between tries at registering a strange picture
MOST_LOOKS = 24
WINDOW_SAMPLES = 16
MOST_WINDOWS = 400
# A second view is the camera's own too if several clips give it this share of the footage, or any this many seconds.
OWN_SHARE, OWN_SECONDS = 0.25, 600

WRONG_VIEW_REASON = "not this camera's view: wrong camera, moved or covered"


class ViewSampler:
    """Takes a thumbnail twice a second, for a chunk's `view`."""

    def __init__(self) -> None:
        self._sample, self._taken_at = -1.0, -np.inf
        self._latest: np.ndarray
        self._frames: list[int] = []
        self._thumbnails: list[np.ndarray] = []

    def add(self, frame: Frame, still_since: float | None = None) -> None:
        """A thumbnail that was taken since the scene fell still serves again, and so does one that is as good."""
        sample, self._sample = self._sample, (frame.time + 0.012) // SAMPLE_SECONDS
        if sample == self._sample:
            return
        if still_since is None or self._taken_at < still_since:
            thumbnail = cv2.resize(frame.luma(2 * ROWS), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
            detail = cv2.norm(thumbnail, cv2.blur(thumbnail, (5, 5)), cv2.NORM_L1)
            if self._taken_at < 0 or cv2.norm(thumbnail, self._latest, cv2.NORM_L1) > NOISE * detail:
                self._latest = thumbnail
            self._taken_at = frame.time
        self._frames.append(frame.index)
        self._thumbnails.append(self._latest)

    def take(self) -> Arrays:
        taken: Arrays = {
            "frames": np.array(self._frames, np.int64),
            "thumbnails": np.array(self._thumbnails, np.uint8).reshape(-1, ROWS, COLUMNS),
        }
        self._frames, self._thumbnails = [], []
        return taken


def _layout(thumbnail: np.ndarray) -> np.ndarray:
    """Fine detail over its local strength: about 1 in size wherever there is any, and 0 where it is blank."""
    picture = thumbnail.astype(np.float32)
    detail = picture - cv2.blur(picture, (5, 5))
    return detail / np.sqrt(cv2.blur(detail * detail, (7, 7)) + 1.0)


def _unit_rows(layouts: np.ndarray) -> np.ndarray:
    """Vectors whose dot product is a likeness. A small constant entry makes two blank pictures alike."""
    rows = layouts.reshape(len(layouts), -1)
    rows = np.column_stack([rows, np.full(len(rows), 0.1 * np.sqrt(rows.shape[1]), np.float32)])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _inner_layouts(thumbnails: np.ndarray) -> np.ndarray:
    return np.array([_layout(thumbnail)[NUDGE:-NUDGE, NUDGE:-NUDGE] for thumbnail in thumbnails])


def _nudged_layouts(thumbnail: np.ndarray) -> np.ndarray:
    shape = (ROWS - 2 * NUDGE, COLUMNS - 2 * NUDGE)
    return np.lib.stride_tricks.sliding_window_view(_layout(thumbnail), shape).reshape(-1, *shape)


def _detail(thumbnails: np.ndarray) -> np.ndarray:
    """[n, 4] the share of each half of the picture that is not flat."""
    uneven = np.diff(thumbnails, axis=1)[:, 1:, 2:] | np.diff(thumbnails, axis=2)[:, 2:, 1:] != 0
    return np.column_stack([half.mean(axis=(1, 2)) for axis in (1, 2) for half in np.split(uneven, 2, axis=axis)])


def _whole_and_halves(layouts: np.ndarray) -> list[np.ndarray]:
    return [_unit_rows(part) for part in (layouts, *np.split(layouts, 2, axis=1), *np.split(layouts, 2, axis=2))]


@dataclass(frozen=True)
class KnownViews:
    """How the camera's view has looked in its normal footage: by day and by night, say."""

    looks: np.ndarray  # thumbnails
    least_likeness: float

    def likeness(self, thumbnails: np.ndarray) -> np.ndarray:
        """Of each thumbnail to the nearest look, up to 1."""
        parts = zip(_whole_and_halves(_inner_layouts(thumbnails)), self._nudged, strict=True)
        whole, *halves = ((seen @ known.T).max(axis=1) for seen, known in parts)
        return np.maximum(whole, np.max(halves, axis=0) - HALF_MARGIN)

    def margin(self, thumbnails: np.ndarray) -> np.ndarray:
        """How much more alike each is than it must be to show the view; minus infinity if it is covered."""
        if not len(thumbnails):
            return np.zeros(0)
        is_covered = (_detail(thumbnails) < BLANK * self._least_detail).any(axis=1)
        return np.where(is_covered, -np.inf, self.likeness(thumbnails) - self.least_likeness)

    @cached_property
    def _least_detail(self) -> np.ndarray:
        return _detail(self.looks).min(axis=0)

    @cached_property
    def _nudged(self) -> list[np.ndarray]:
        return _whole_and_halves(np.concatenate([_nudged_layouts(look) for look in self.looks]))

    def state(self) -> Arrays:
        return {"looks": self.looks, "least_likeness": np.array(self.least_likeness)}

    @classmethod
    def from_state(cls, arrays: Arrays) -> "KnownViews":
        return cls(arrays["looks"], float(arrays["least_likeness"]))


class ViewWatch:
    """Finds the stretches of a stream that show another view, and registers a camera that has only moved."""

    def __init__(self, views: KnownViews, backgrounds: Backgrounds, width: int, height: int) -> None:
        self.registration = Registration()
        self._views, self._backgrounds = views, backgrounds
        self._stills = StillReader(width, height)
        self._moved: tuple[KnownViews, np.ndarray] | None = None  # the look that was last registered, and how
        self._try_at, self._wait = 0.0, FIRST_RETRY
        self._changes: list[int] = []  # the frames at which the view is lost, is back, is lost ...
        self._doubts: list[int] = []  # the latest samples in a row that speak for another change
        self._end_frame = 0

    def add(self, chunk: Chunk) -> None:
        thumbnails = chunk.view["thumbnails"]
        is_new = np.ones(len(thumbnails), bool)  # a still scene repeats its thumbnail
        is_new[1:] = (thumbnails[1:] != thumbnails[:-1]).any(axis=(1, 2))
        margins = self._views.margin(thumbnails[is_new])[np.cumsum(is_new) - 1]
        self._stills.add(chunk)
        for frame, thumbnail, margin in zip(chunk.view["frames"].tolist(), thumbnails, margins.tolist(), strict=True):
            time = float(chunk.times[frame - chunk.first_frame])
            self._stills.seek(time)
            homography = self._homography(thumbnail, time, margin)
            if homography is not None:
                self.registration.change(frame, time, homography)
            if (homography is None) == len(self._changes) % 2:
                self._doubts.clear()
                continue
            self._doubts.append(frame)
            if len(self._doubts) == SAMPLES_TO_CHANGE:
                self._changes.append(self._doubts[0])
                self._doubts.clear()
        self._end_frame = chunk.end_frame
        if chunk.last and self._doubts[:1] == [0]:  # a short clip that never showed the view
            self._changes.append(0)

    def _homography(self, thumbnail: np.ndarray, time: float, margin: float) -> np.ndarray | None:
        """From this picture to the camera's view, or None if it shows another."""
        homography = IDENTITY
        if self._moved and (as_moved := float(self._moved[0].margin(thumbnail[None])[0])) > margin:
            homography, margin = self._moved[1], as_moved
        # A bump can leave enough of a scene's long lines in place for it to pass, so a poor likeness is checked too.
        if margin > DOUBTFUL:
            self._wait = FIRST_RETRY
        elif margin > -np.inf and time >= self._try_at and self._stills.time is not None:
            self._try_at, self._wait = time + self._wait, min(2 * self._wait, LONGEST_RETRY)
            if (found := self._backgrounds.register(shrink(self._stills.picture()))) is not None:
                self._moved = KnownViews(thumbnail[None], self._views.least_likeness), found
                return found
        return homography if margin >= 0 else None

    @property
    def settled_until(self) -> int:
        """The first frame of which it is too early to say."""
        return self._doubts[0] if self._doubts else self._end_frame

    def wrong(self, first_frame: int, end_frame: int) -> np.ndarray:
        """For each of these frames, whether it shows another view."""
        if not self._changes:
            return np.zeros(end_frame - first_frame, bool)
        return np.searchsorted(self._changes, np.arange(first_frame, end_frame), side="right") % 2 == 1


def wrong_view_note(wrong: np.ndarray, times: np.ndarray) -> str:
    stretches = np.flatnonzero(np.diff(wrong, prepend=False, append=False)).reshape(-1, 2) - [0, 1]
    if wrong.all():
        return "This clip does not show this camera's view (wrong camera, moved or covered), so it was not judged."
    when = ", ".join(f"{clock_time(times[first])} to {clock_time(times[last])}" for first, last in stretches[:3])
    more = f" and {len(stretches) - 3} more" if len(stretches) > 3 else ""
    return f"Part of this clip does not show this camera's view (moved or covered), and was not judged: {when}{more}."


def learn_views(clips: Sequence[Features]) -> tuple[KnownViews, np.ndarray, int]:
    """The camera's looks, which of the clips show them, and how many different views they make."""
    total = sum(clip.facts.footage_seconds for clip in clips)
    windows = [
        (number, seconds, samples)
        for number, clip in enumerate(clips)
        for seconds, samples in _windows(clip, most=max(1, round(MOST_WINDOWS * clip.facts.footage_seconds / total)))
    ]
    owners, seconds = np.array([window[0] for window in windows]), np.array([window[1] for window in windows])
    backgrounds = np.array([np.median(window[2], axis=0) for window in windows], np.uint8)

    # Views are chains of like looks, so dusk joins day to night.
    looks, look_of_window = _distinct_looks(backgrounds)
    vectors = _unit_rows(_inner_layouts(looks))
    links = np.array([(vectors @ _unit_rows(_nudged_layouts(look)).T).max(axis=1) >= SAME_VIEW for look in looks])
    view_of_look = connect(len(looks), *np.nonzero(links))
    footage = np.zeros((view_of_look.max() + 1, len(clips)))
    np.add.at(footage, (view_of_look[look_of_window], owners), seconds)
    own = _own_views(footage)
    window_is_own = own[view_of_look[look_of_window]]

    # Where large tracks often hide the scene, normal footage is itself a poor likeness, and the bar drops with it.
    own_looks = looks[own[view_of_look]]
    known = KnownViews(own_looks, SAME_VIEW)
    lasting = [_lasting_low(known.likeness(windows[number][2])) for number in np.flatnonzero(window_is_own)]
    views = KnownViews(own_looks, min(SAME_VIEW, 0.7 * float(np.quantile(lasting, 0.05))))

    own_share = np.bincount(owners, window_is_own) / np.bincount(owners)
    return views, own_share >= min(0.5, own_share.max()), int(own.sum())


def _own_views(footage: np.ndarray) -> np.ndarray:
    """Which views are the camera's, from the seconds in [view, clip]. One long stray does not outvote many clips."""
    seconds, clips, count = footage.sum(axis=1), np.count_nonzero(footage, axis=1), footage.shape[1]
    votes = np.sqrt(footage).sum(axis=1)
    common = (clips >= min(2, count - 1)) & ((seconds >= OWN_SHARE * seconds.sum()) | (clips > count / 2))
    return (votes == votes.max()) | common | (seconds >= OWN_SECONDS)


def _windows(clip: Features, most: int) -> Iterator[tuple[float, np.ndarray]]:
    """Runs of thumbnails spread evenly over a clip, each with the seconds of footage that it stands for."""
    count = max(1, min(most, round(clip.facts.footage_seconds / (WINDOW_SAMPLES * SAMPLE_SECONDS)), clip.facts.frames))
    for first in (np.arange(count) * clip.facts.frames // count).tolist():
        samples = np.zeros((0, ROWS, COLUMNS), np.uint8)
        for chunk in clip.chunks(first):
            samples = np.concatenate([samples, chunk.view["thumbnails"][chunk.view["frames"] >= first]])
            if len(samples) >= WINDOW_SAMPLES:
                break
        if len(samples):
            yield clip.facts.footage_seconds / count, samples[:WINDOW_SAMPLES]


def _distinct_looks(backgrounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few backgrounds that can stand for all, found farthest first, and which stands for each."""
    vectors = _unit_rows(_inner_layouts(backgrounds))
    chosen = [int((vectors @ vectors.mean(axis=0)).argmax())]
    while True:
        likeness = vectors @ vectors[chosen].T
        nearest = likeness.max(axis=1)
        if nearest.min() >= SAME_LOOK or len(chosen) == MOST_LOOKS:
            return backgrounds[chosen], likeness.argmax(axis=1)
        chosen.append(int(nearest.argmin()))


def _lasting_low(likeness: np.ndarray) -> float:
    """The lowest likeness that lasted long enough to count as a change of view."""
    runs = np.lib.stride_tricks.sliding_window_view(likeness, min(SAMPLES_TO_CHANGE, len(likeness)))
    return float(runs.max(axis=1).min())

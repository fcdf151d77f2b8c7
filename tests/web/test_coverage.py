"""What a camera recorded, judged and saw move over a period."""

import numpy as np
import pytest

from analysis.jobs import housekeeping
from analysis.jobs.runner import run_pending
from analysis.models import Clip
from analysis.selectors.coverage import STATES, coverage
from analysis.services import activity
from ml.formats.activity import NO_FOOTAGE, Activity
from tests import clips
from tests.results import upload
from tests.timelines import START, at, recorded

FACTS = {
    "judged": {},
    "partial": {"provisional": True},
    "normal": {"purpose": "normal"},
    "pending": {"status": "queued"},
    "unjudged": {"judgement": "wrong_view"},
}


def stretches(camera, start, end):
    found = coverage(camera, at(start), at(end)).stretches()
    return [((each.start - START).total_seconds(), (each.end - START).total_seconds(), each.state) for each in found]


def test_a_period_is_cut_into_what_was_judged_what_was_not_and_gaps(camera, other_camera):
    recorded(camera, -50, [0] * 60)
    recorded(camera, 11, [0] * 9)  # a name's time is only good to a second
    recorded(camera, 20, [0] * 10, status="failed")
    recorded(camera, 40, [0] * 5 + [NO_FOOTAGE] * 10 + [0] * 5, judgement="partial")
    recorded(camera, 70, [], status="queued", duration=None)
    recorded(camera, 0, [0] * 100, recorded_at=None)
    recorded(other_camera, 0, [0] * 100)
    assert stretches(camera, 0, 80) == [
        (0, 20, "judged"),
        (20, 30, "unjudged"),
        (30, 40, "gap"),
        (40, 45, "partial"),
        (45, 55, "gap"),
        (55, 60, "partial"),
        (60, 70, "gap"),
        (70, 71, "pending"),
        (71, 80, "gap"),
    ]
    assert stretches(camera, 500, 600) == [(500, 600, "gap")]
    recorded(camera, 1000, [], status="failed", duration=1e13)  # as a damaged header claims
    assert stretches(camera, 900, 1100) == [(900, 1000, "gap"), (1000, 1100, "unjudged")]
    assert coverage(camera, at(500), at(600)).movement(START.timestamp() + np.array([500, 600])).tolist() == [0]


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_clips_count_once_in_their_best_state(camera, seed):
    random = np.random.default_rng(seed)
    moving, best = random.integers(0, 3, 700), np.full(700, STATES.index("gap"))
    for _ in range(14):
        start, length, state = 5 * random.integers(120), 5 * random.integers(1, 16), random.integers(len(FACTS))
        recorded(camera, start, moving[start : start + length], **FACTS[STATES[state]])
        best[start : start + length] = best[start : start + length].clip(max=state)
    found, edges = coverage(camera, at(100), at(500)), START.timestamp() + np.arange(100, 501, 4)
    for number, seconds in enumerate(found.seconds(edges).values()):
        assert seconds == pytest.approx((best[100:500] == number).reshape(-1, 4).sum(axis=1), abs=1e-3)
    expected = moving * (best != STATES.index("gap"))
    assert found.movement(edges) == pytest.approx(expected[100:500].reshape(-1, 4).sum(axis=1), abs=1e-3)
    assert sum(found.totals().values()) == pytest.approx(400)


@pytest.mark.parametrize("scorer", ["graph", "pca"])
def test_activity_is_measured_as_a_clip_is_read_and_later_for_old_clips(admin, camera, tmp_path, scorer):
    """Still for 2 s, something crosses for 2 s, and after a gap it is still again."""
    texture = np.random.default_rng(0).integers(0, 255, (6, 4, 3), np.uint8).repeat(6, 0).repeat(6, 1)
    pictures = np.full((70, 120, 160, 3), 110, np.uint8)
    for step in range(18):
        pictures[21 + step, 40:76, 10 + 5 * step : 34 + 5 * step] = texture
    stamps = [index / 10 + 60 * (index >= 60) for index in range(70)]
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"scorer": scorer})
    upload(admin, camera, clips.encode(tmp_path / "clip.mp4", pictures, stamps=stamps), purpose="normal")
    run_pending()
    stored = bytes(Clip.objects.get().activity)
    found = Activity.decode(stored)
    moving = found.spans(found.counts > 0)
    assert (moving[0, 0], moving[-1, 1]) == (2, 4)
    assert found.spans(found.counts == NO_FOOTAGE).tolist() == [[6, 66]]
    assert len(stored) < 50

    Clip.objects.update(activity=b"", movement=None)
    lost = recorded(camera, 0, [1], feature_keys={"tracks": "clips/lost"})
    Clip.objects.filter(pk=lost.pk).update(activity=b"", movement=None)
    housekeeping.tidy()
    run_pending()
    assert [bytes(clip.activity) for clip in Clip.objects.order_by("pk")] == [stored, b""]
    assert not activity.unmeasured().exists()

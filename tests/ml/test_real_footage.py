"""The event figures on real cameras, with the defaults that every camera gets."""

from functools import cache
from itertools import islice

import numpy as np
import pytest

from ml import pipeline
from ml.appearance import text, text_weights
from ml.evaluation.sets import open_set
from ml.evaluation.trial import evaluate
from ml.search.indexing import entries_of
from ml.search.queries import fits
from ml.video.reader import open_video
from tests.clips import encode
from tests.recordings import AWKWARD

SHARED = AWKWARD.parent
FIELD = ("driveway", "lane", "platform", "lake", "highway", "avenue", "clouds", "tree", "shaky-road")

pytestmark = [
    pytest.mark.skipif(not (SHARED / "field").exists(), reason="the real footage is not in ../shared"),
    pytest.mark.timeout(900),
]


@cache
def figures(name):
    return evaluate(open_set(SHARED / name), "graph", processes=1).runs[0].figures


def test_the_field_cameras_find_their_incidents_and_little_else():
    def total(key):
        return sum(figures(f"field/{name}")[key] for name in FIELD)

    assert total("incidents") == 7 and total("incidents_found") >= 6
    assert total("false_alarms") <= 1 and total("unjudged_seconds") <= 3


@pytest.mark.parametrize("name", ["driveway", "platform"])
def test_the_collapse_by_day_and_the_left_suitcase_are_named(name):
    assert figures(f"field/{name}")["incidents_found"] == 1


def test_a_clip_that_starts_after_the_collapse_needs_no_normal_footage(tmp_path):
    with open_video(SHARED / "field/driveway/test/collapse.mp4") as video:
        clip = encode(tmp_path / "lying.mp4", [frame.bgr() for frame in islice(video, 720, None, 3)], rate=10)
    [down] = pipeline.score(clip, None)[0].segments
    assert down.kind == "person_down" and down.end == pytest.approx(6)


def test_a_search_for_somebody_lying_fits_the_collapse_and_not_the_walk_before_it(tmp_path):
    pipeline.extract(SHARED / "field/driveway/test/collapse.mp4", tmp_path / "features")
    entries = entries_of(tmp_path / "features", can_look=True)
    vectors, times = np.array([each.vector for each in entries]), np.array([each.view[0] for each in entries])
    fitting = times[fits(vectors, text.embed(text_weights.fetch(), "a person lying down"), None)]
    assert len(fitting) and fitting.min() > 17


@pytest.mark.parametrize("name", ["ped2", "umn-lawn", "umn-hall"])
def test_the_benchmarks_find_every_incident_with_no_false_alarm(name):
    measured = figures(f"footage/{name}")
    assert measured["incidents_found"] == measured["incidents"] and measured["false_alarms"] == 0
    assert measured["auc"] > 99


def test_ped1_ranks_its_frames_as_well_as_the_best_published_model():
    assert figures("footage/ped1")["auc"] > 97.4

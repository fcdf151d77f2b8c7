"""Learning from footage that holds incidents."""

import numpy as np
import pytest

from ml import pipeline
from ml.appearance import weights
from ml.scene.census import Stay
from ml.scorers.objects.survey import _usual_stays
from ml.streaming.excerpts import EXCERPT_SECONDS, MARGIN, read_excerpts
from ml.tracking.scale import PersonHeight
from tests.clips import looped, numbered
from tests.ml.yard import falling, walking, yard


def features_of(path):
    pipeline.extract(path, path.with_suffix(".features"))
    return path.with_suffix(".features")


@pytest.mark.skipif(weights.find() is None, reason="needs the appearance model")
@pytest.mark.parametrize("empty_clips", [1, 0])
def test_somebody_who_lies_through_most_of_a_pile_or_all_is_no_scenery(empty_clips, tmp_path, monkeypatch):
    monkeypatch.setattr("ml.scorers.graph.training.STEPS", 40)
    lying = features_of(yard(tmp_path / "lying.mp4", 6, falling(-60)))
    empty = features_of(yard(tmp_path / "empty.mp4", 6, walking(3)))
    if empty_clips:  # so that comparing the parts is what finds the ground
        monkeypatch.setattr("ml.scorers.objects.clearing.bodies_in", lambda still: np.zeros((0, 4)))
    model = pipeline.train([lying] * 4 + [empty] * empty_clips, unsorted={lying, empty})
    assert [segment.kind for segment in pipeline.rescore(lying, model).segments] == ["person_down"]
    assert not {"person_down", "left_object"} & {segment.kind for segment in pipeline.rescore(empty, model).segments}


def test_a_stay_in_unsorted_footage_is_usual_only_as_a_habit():
    def usual(way, *places):
        stays = [(place, (way, 0.5, 0.5, 10.0 + place)) for place in places]
        return [stay[3] for stay in _usual_stays(stays, set(range(9)), PersonHeight())]

    assert usual(Stay.STANDING, 0, 4) == usual(Stay.STANDING, 3, 4, 5) == usual(Stay.DOWN, 0, 4, 8) == []
    assert usual(Stay.STANDING, 0, 4, 8) == [10, 10, 10] and usual(Stay.DOWN, 9) == [19]


def test_a_long_file_is_sampled_all_along_and_never_near_an_incident(tmp_path):
    files = [(looped([numbered(tmp_path / "short.mp4", frames=100)], 600, tmp_path / "long.mp4"), 0.0)]

    def starts(*avoided):
        excerpts = list(read_excerpts(files, 4 * EXCERPT_SECONDS, avoided, tmp_path, lambda: None))
        assert all(each.seconds == pytest.approx(EXCERPT_SECONDS, abs=0.2) for each in excerpts)
        return [round(each.start) for each in excerpts]

    assert starts() == [60, 210, 360, 510]
    assert starts((200, 360 - MARGIN + 1)) == [60, 510]

"""Files that follow on give what the uncut clip gives."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ml import pipeline
from ml.formats.features import Features
from ml.pipeline import Reader, Tuning
from ml.runtime.errors import VideoError
from ml.streaming.clip_result import tell_alike
from ml.streaming.recording import Recording
from ml.tracking.stills import StillReader
from tests.ml.street import HEIGHT, RATE, WIDTH, crossing, passers_by, street

SECONDS = 8
WALKERS = [*passers_by(SECONDS, 1), crossing(4, pace=3, top=150)]
LOSSLESS = {"crf": "0"}


def files_of(folder, cuts, walkers=WALKERS, seconds=SECONDS):
    """The footage, cut before these frames."""
    edges = pairwise([0, *sorted(cuts), seconds * RATE])
    return [
        street(folder / f"{first}.mp4", (end - first) / RATE, walkers, start=first / RATE, options=LOSSLESS)
        for first, end in edges
    ]


def read(scorer, files):
    """The results, and the features files."""
    reader = Reader(scorer, Tuning())
    for file in files:
        reader.read(file, file, file.with_suffix(".features"))
    reader.close()
    tell_alike(reader.results.values())
    return list(reader.results.values()), [file.with_suffix(".features") for file in files]


def as_one(results):
    """The scores, the boxes' frames, and for each incident its first and last frame and its reason."""
    firsts = np.cumsum([0, *(len(result.scores) for result in results)]).tolist()
    incidents = {}
    for first, result in zip(firsts, results, strict=False):
        for each in result.segments:
            began = incidents.get(each.incident, [first + each.first_frame])[0]
            incidents[each.incident] = began, first + each.last_frame, each.reason
    boxes = np.concatenate([result.boxes.frame + first for first, result in zip(firsts, results, strict=False)])
    return np.concatenate([result.scores for result in results]), boxes.tolist(), list(incidents.values())


def assert_same(results, expected):
    (scores, *rest), (expected_scores, *expected_rest) = as_one(results), as_one(expected)
    np.testing.assert_allclose(scores, expected_scores, atol=1e-4)
    assert rest == expected_rest


@pytest.fixture(scope="module")
def normal(tmp_path_factory):
    return read("graph", files_of(tmp_path_factory.mktemp("normal"), [], passers_by(20, 0), 20))[1]


@pytest.fixture(scope="module")
def model(normal):
    return pipeline.train(normal)


@pytest.fixture(scope="module")
def uncut(model, tmp_path_factory):
    result, _ = pipeline.score(files_of(tmp_path_factory.mktemp("uncut"), [])[0], model)
    assert len(result.segments) == 1
    return [result]


@settings(max_examples=3, derandomize=True, deadline=None)
@given(st.sets(st.integers(1, SECONDS * RATE // 2 - 1).map(lambda half: 2 * half), min_size=2, max_size=8))
@example(set(range(3, SECONDS * RATE, 7)))
def test_files_cut_anywhere_score_and_rescore_as_the_uncut_clip(model, uncut, tmp_path_factory, cuts):
    results, features = read(model, files_of(tmp_path_factory.mktemp("cut"), cuts))
    assert_same(results, uncut)
    assert_same(pipeline.rescore_recording(features, model), uncut)
    assert {result.judgement for result in results} == {uncut[0].judgement}
    assert all(result.times[0] == 0 for result in results)


def test_a_later_file_revises_the_end_of_the_one_before(model, uncut, tmp_path):
    first, second = files_of(tmp_path, [40])
    reader = Reader(model, Tuning())
    reader.read("first", first)
    reader.recording.save(tmp_path / "state")
    reader.close()
    assert abs(reader.results["first"].scores - uncut[0].scores[:40]).max() > 1e-3

    resumed = Reader(model, Tuning(), Recording.resume(tmp_path / "state", model))
    resumed.read(second, second, last=True)
    tell_alike(resumed.results.values())
    assert_same(list(resumed.results.values()), uncut)

    looking = Reader(model, Tuning(), Recording.resume(tmp_path / "state", model))
    looking.look_ahead(second)
    assert list(looking.results) == ["first"]
    np.testing.assert_allclose(looking.results["first"].scores, uncut[0].scores[:40], atol=1e-4)


def test_each_files_features_stand_alone_and_join_those_of_another_stream(model, uncut, tmp_path):
    files = files_of(tmp_path, [20, 53, 55])
    _, features = read("graph", files)
    for path in features:
        alone, stills = Features(path), StillReader(WIDTH, HEIGHT)
        [chunk] = alone.chunks()
        stills.add(chunk)
        assert stills.seek(0) and stills.picture().std() > 5
        assert set(chunk.arrays["tracks.frame"]) <= set(range(alone.facts.frames))
        assert len(pipeline.rescore(path, model).scores) == alone.facts.frames

    read("graph", files[:1] + files[:1])  # the first file's features are now of another stream
    [(first, last, _)] = as_one(pipeline.rescore_recording(features, model))[2]
    assert (first, last) == pytest.approx(as_one(uncut)[2][0][:2], abs=5)


def test_a_damaged_file_ends_the_recording_before_it(model, tmp_path):
    first, second, third = files_of(tmp_path, [35, 45])
    second.write_bytes(b"not a video")
    reader = Reader(model, Tuning())
    reader.read(first, first)
    with pytest.raises(VideoError):
        reader.read(second, second)
    reader.read(third, third, last=True)
    assert [[each.incident for each in result.segments] for result in reader.results.values()] == [[1], [2]]


def test_short_files_teach_what_the_uncut_clip_does(model, tmp_path):
    _, features = read("graph", files_of(tmp_path, range(10, 200, 10), passers_by(20, 0), 20))
    taught = pipeline.train([features])
    assert taught.seconds == pytest.approx(20) and not taught.left_out
    assert taught.trained.calibration.levels == pytest.approx(model.trained.calibration.levels, abs=1e-3)
    np.testing.assert_array_equal(taught.trained.backgrounds.pictures, model.trained.backgrounds.pictures)

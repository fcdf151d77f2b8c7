"""The parts that all scorers share, run with the cheapest of them."""

import numpy as np
import pytest

from ml import pipeline
from ml.events.incidents import find_incidents
from ml.runtime.errors import ModelError
from ml.scorers.model import Model
from ml.scorers.settings import Tuning
from ml.streaming import stream
from tests.ml.scenes import HEIGHT, RACER_TOP, RATE, SIDE, WIDTH, racer_left, scene

RACER = range(45, 75)


def features_of(clip):
    pipeline.extract(clip, clip.with_suffix(".features"), scorer="pca")
    return clip.with_suffix(".features")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pipeline")


@pytest.fixture(scope="module")
def normal(folder):
    return features_of(scene(folder / "normal.mp4", 7))


@pytest.fixture(scope="module")
def model(normal):
    return pipeline.train([normal], scorer="pca")


@pytest.fixture(scope="module")
def race(folder):
    return scene(folder / "race.mp4", 7, racer=RACER)


class Recorder(pipeline.Listener):
    def __init__(self):
        self.batches, self.pictures, self.shares = [], {}, []

    def progress(self, stage, share):
        self.shares.append(share)

    def scores(self, first_frame, times, scores):
        assert first_frame == sum(map(len, self.batches))
        assert len(times) == len(scores)
        self.batches.append(scores)

    def wants_picture(self):
        return True

    def picture(self, frame_index, bgr):
        self.pictures[frame_index] = bgr


def test_an_incident_is_one_segment_with_boxes_on_it(model, race):
    result, facts = pipeline.score(race, model)
    assert (facts.width, facts.height, facts.frames, facts.duration) == (WIDTH, HEIGHT, 105, pytest.approx(7, abs=0.01))
    assert (len(result.times), len(result.scores), result.judgement, result.notes) == (105, 105, "ok", [])
    (segment,) = result.segments
    assert abs(segment.first_frame - RACER[0]) <= 10 and abs(segment.last_frame - RACER[-1]) <= 10
    assert [(segment.first_frame, segment.last_frame)] == find_incidents(result.times, result.scores, result.threshold)
    assert set(result.boxes.frame) == set(range(segment.first_frame, segment.last_frame + 1))
    (box,) = result.boxes.between(60, 60).as_json()
    assert box["x"] < racer_left(60, RACER) + SIDE / 2 < box["x"] + box["w"]
    assert RACER_TOP - 10 < box["y"] < RACER_TOP + SIDE / 2 < box["y"] + box["h"]


def test_the_listener_hears_the_final_scores_as_they_come(model, race):
    heard = Recorder()
    result, _ = pipeline.score(race, model, listener=heard)
    assert len(heard.batches) > 2
    assert np.concatenate(heard.batches).tolist() == result.scores.tolist()
    assert heard.shares == sorted(heard.shares)
    assert len(heard.pictures) > 1
    for frame, picture in heard.pictures.items():
        red = (picture[..., 2].astype(int) - picture[..., 0] > 100).any()
        assert red == bool(len(result.boxes.between(frame, frame)))


def test_rescoring_a_stored_model_and_other_chunks_change_nothing(model, race, tmp_path, monkeypatch):
    result, _ = pipeline.score(race, model, features_out=tmp_path / "features")
    model.save(tmp_path / "model")
    assert pipeline.rescore(tmp_path / "features", Model.load(tmp_path / "model")).as_json() == result.as_json()
    monkeypatch.setattr(stream, "FIRST_CHUNK_FRAMES", 3)
    monkeypatch.setattr(stream, "MOST_CHUNK_FRAMES", 7)
    finely_cut, _ = pipeline.score(race, model)
    assert finely_cut.scores == pytest.approx(result.scores, abs=1e-4)
    assert finely_cut.boxes.x.tolist() == result.boxes.x.tolist()


def test_an_ignored_zone_raises_no_alarm(model, race):
    lower_half = [[0, 0.5], [1, 0.5], [1, 1], [0, 1]]
    assert pipeline.score(race, model, tuning=Tuning(zones=[lower_half, lower_half]))[0].segments == []


def test_cancelling_leaves_no_file(model, race, tmp_path):
    class Cancel(pipeline.Listener):
        def scores(self, first_frame, times, scores):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pipeline.score(race, model, features_out=tmp_path / "features", listener=Cancel())
    assert list(tmp_path.iterdir()) == []


def test_without_a_model_the_result_is_provisional(race):
    heard = Recorder()
    result, _ = pipeline.score(race, None, scorer="pca", listener=heard)
    assert result.provisional and "Provisional" in result.notes[-1]
    assert np.concatenate(heard.batches).tolist() == result.scores.tolist()


def test_features_of_another_kind_are_refused(normal):
    with pytest.raises(ModelError, match="reads tracks"):
        pipeline.train([normal], scorer="graph")


@pytest.mark.parametrize("frames", [1, 12])
@pytest.mark.parametrize("trained", [True, False])
def test_a_short_clip_does_not_pass_as_clean(model, tmp_path, frames, trained):
    result, _ = pipeline.score(scene(tmp_path / "short.mp4", frames / RATE), model if trained else None)
    assert (result.judgement, len(result.scores), result.segments) == ("too_short", frames, [])
    assert "too short to judge" in result.notes[-1]


@pytest.mark.parametrize(
    "options",
    [
        {"ground": 1},
        {"change": lambda picture, _: np.roll(picture, 20, axis=1)},
        {"change": lambda picture, _: picture * 0},
        {"change": lambda picture, _: picture * (np.arange(WIDTH) < 0.45 * WIDTH).astype(np.uint8)},
    ],
    ids=["wrong camera", "moved", "covered", "half covered"],
)
def test_another_view_is_said_once(model, tmp_path, options):
    result, _ = pipeline.score(scene(tmp_path / "other.mp4", 2, **options), model)
    assert result.judgement == "wrong_view"
    assert [(segment.kind, segment.first_frame, segment.last_frame) for segment in result.segments] == [("view", 0, 29)]
    assert len(result.boxes) == 0
    assert "does not show this camera's view" in result.notes[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda picture, _: picture // 2 + 60,
        lambda picture, _: (picture * np.linspace(0.3, 1.1, WIDTH)).clip(0, 255).astype(np.uint8),
        lambda picture, _: np.roll(picture, 2, axis=1),
        lambda picture, frame: picture * (frame > 8),
    ],
    ids=["low contrast", "uneven light", "swaying", "starts black"],
)
def test_other_light_is_the_same_view(model, tmp_path, change):
    result, _ = pipeline.score(scene(tmp_path / "same.mp4", 2, change=change), model)
    assert (result.judgement, result.notes) == ("ok", [])


def test_a_camera_covered_part_way_is_judged_elsewhere(model, tmp_path):
    clip = scene(tmp_path / "covered.mp4", 11, racer=RACER, change=lambda it, frame: it * (not 120 <= frame < 150))
    heard = Recorder()
    result, _ = pipeline.score(clip, model, listener=heard)
    assert (result.judgement, result.caveat) == ("partial", "Partly not this camera's view")
    assert [segment.kind for segment in result.segments] == ["pattern", "view"]
    assert "0:08 to 0:10" in result.notes[0]
    assert np.concatenate(heard.batches).tolist() == result.scores.tolist()


def test_a_stray_among_the_normal_clips_is_left_out(normal, tmp_path):
    stray = features_of(scene(tmp_path / "stray.mp4", 2, ground=1))
    model = pipeline.train([normal, stray], scorer="pca", names=["a.mp4", "stray.mp4"])
    assert model.seconds == pytest.approx(7, abs=0.01)
    assert model.summary()["notes"][0].startswith("stray.mp4 does not show the same view")
    assert pipeline.rescore(stray, model).judgement == "wrong_view"


def test_one_long_stray_does_not_outvote_many_short_clips(tmp_path):
    own = [features_of(scene(tmp_path / f"{number}.mp4", 3)) for number in range(2)] * 3
    stray = features_of(scene(tmp_path / "stray.mp4", 60, ground=1))
    model = pipeline.train([*own, stray], scorer="pca")
    assert [clip["index"] for clip in model.summary()["left_out"]] == [6]


def test_a_file_cut_short_is_judged_only_in_part(model, tmp_path):
    clip = scene(tmp_path / "cut.mkv", 8)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    result, _ = pipeline.score(clip, model)
    assert (result.judgement, result.caveat) == ("partial", "The file is cut short")


@pytest.mark.parametrize("trained", [True, False])
def test_a_tiny_picture_does_not_pass_as_clean(model, tmp_path, trained):
    clip = scene(tmp_path / "tiny.mp4", 3, change=lambda picture, _: picture[:16, :16])
    result, _ = pipeline.score(clip, model if trained else None)
    assert (result.judgement, result.caveat) == ("too_small", "Too small to judge")


def test_a_lone_frame_among_the_normal_clips_is_left_out(normal, tmp_path):
    lone = features_of(scene(tmp_path / "lone.mp4", 1 / RATE))
    model = pipeline.train([lone, normal], scorer="pca")
    assert model.summary()["notes"] == ["Clip 1 is too short to learn from, and was left out."]
    with pytest.raises(ModelError, match="too short"):
        pipeline.train([lone], scorer="pca")


def test_a_gap_is_not_footage(model, tmp_path):
    stamps = [frame / RATE + 600 * (frame >= 6) for frame in range(12)]
    result, facts = pipeline.score(scene(tmp_path / "gap.mp4", 12 / RATE, stamps=stamps), model)
    assert (facts.duration, facts.footage_seconds) == pytest.approx((600.8, 0.8), abs=0.01)
    assert result.judgement == "too_short"


def test_a_clip_of_too_few_frames_a_second_says_so(model, tmp_path):
    slow = scene(tmp_path / "slow.mp4", 20 / RATE, stamps=[frame / 2 for frame in range(20)])
    assert any("At 2 frames a second" in note for note in pipeline.score(slow, model)[0].notes)

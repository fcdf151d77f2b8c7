"""The graph scorer through the pipeline, on a drawn pavement."""

import cv2
import numpy as np
import pytest

from ml import pipeline
from ml.appearance import weights
from ml.events.incidents import KINDS
from ml.events.likeness import group_alike
from ml.formats.features import Features
from ml.runtime.progress import quiet
from ml.scorers.graph import footage
from ml.scorers.graph.overlay import overlay
from ml.scorers.model import Model
from ml.scorers.settings import LabelledInterval, Tuning
from ml.streaming import stream
from tests.ml.street import HEIGHT, RATE, WIDTH, Walker, bolting, crossing, passers_by, stopping, street

RUNNER = crossing(3, pace=3, top=150)


def features_of(clip):
    pipeline.extract(clip, clip.with_suffix(".features"))
    return clip.with_suffix(".features")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("graph")


@pytest.fixture(scope="module")
def normal(folder):
    return features_of(street(folder / "normal.mp4", 60, passers_by(60, 0)))


@pytest.fixture(scope="module")
def model(normal):
    return pipeline.train([normal])


@pytest.fixture(scope="module")
def run(folder):
    return features_of(street(folder / "run.mp4", 6, [*passers_by(6, 1), RUNNER]))


def segments_of(tmp_path, model, seconds, walkers, **options):
    return pipeline.score(street(tmp_path / "clip.mp4", seconds, walkers, **options), model)[0].segments


def test_a_runner_is_one_segment_with_its_speed_and_one_tight_box(model, run):
    result = pipeline.rescore(run, model)
    [segment] = result.segments
    assert 1 < segment.start < 2 and 4.3 < segment.end < 5.2
    assert segment.kind == "speed" and segment.kind in KINDS
    assert float(segment.reason.split("×")[0].split()[-1]) == pytest.approx(3, abs=0.4)
    for frame in range(22, 40):
        boxes, (x, y) = result.boxes.between(frame, frame), RUNNER.place(frame / RATE)
        assert len(boxes) == 1
        assert abs(boxes.x[0] + boxes.w[0] / 2 - x - 6) < 8 and abs(boxes.y[0] - y) < 10 and boxes.w[0] < 30


@pytest.mark.parametrize(
    ("walker", "seconds", "kind", "words"),
    [
        (crossing(3, pace=-1, top=140), 6, "direction", "against the usual direction"),
        (crossing(3, top=15), 6, "place", "place"),
        (stopping(2, 26), 30, "stay", "stops and stays for 2"),
    ],
)
def test_each_kind_of_incident_is_named(tmp_path, model, walker, seconds, kind, words):
    [segment] = segments_of(tmp_path, model, seconds, [*passers_by(seconds, 2), walker])
    assert segment.kind == kind and words in segment.reason.lower()


def test_a_crowd_that_scatters_is_one_segment(tmp_path, model):
    crowd = [bolting(walker, 3, 2.4 * number) for number, walker in enumerate(passers_by(5, 3))]
    [segment] = segments_of(tmp_path, model, 5, crowd)
    assert segment.kind == "crowd" and "scatters" in segment.reason and 2.4 < segment.start < 3.4


def test_where_the_stream_runs_either_way_only_one_who_goes_against_it_is_odd(tmp_path):
    normal = [features_of(street(tmp_path / f"{pace}.mp4", 30, passers_by(30, 0, pace))) for pace in (1, -1)]
    model = pipeline.train(normal * 2)
    assert segments_of(tmp_path, model, 6, passers_by(6, 1, pace=-1)) == []
    [segment] = segments_of(tmp_path, model, 6, [*passers_by(6, 1), crossing(3, pace=-1, top=140)])
    assert segment.kind == "direction" and segment.reason.lower().endswith("against the flow of those around it")


def with_clock(picture, time):
    return cv2.putText(picture, f"23:59:{time + 7:06.3f}", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0,), 2)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"change": with_clock},
        {"change": lambda picture, time: cv2.convertScaleAbs(picture, alpha=0.6 if time > 3 else 1)},
        {"stamps": [frame / RATE + 60 * (frame >= 30) for frame in range(6 * RATE)]},
    ],
    ids=["plain", "clock", "exposure", "gap"],
)
def test_normal_footage_raises_nothing(tmp_path, model, options):
    assert segments_of(tmp_path, model, 6, passers_by(6, 4), **options) == []


def test_a_cut_that_the_times_hide_raises_nothing(tmp_path, model):
    jumpy = [Walker(lambda time, it=it: it.place(time + 0.7 * (time // 2)), it.seed) for it in passers_by(9, 5)]
    assert segments_of(tmp_path, model, 6, jumpy) == []


def test_a_pause_and_the_gap_that_somebody_leaves_are_no_stays(tmp_path, model):
    there_from_the_start = stopping(-1, 3, top=110)
    assert segments_of(tmp_path, model, 16, [there_from_the_start, stopping(4, 5)]) == []


@pytest.mark.parametrize("frames", [1, 7, 1000])
def test_the_result_does_not_depend_on_the_chunks(monkeypatch, model, run, frames):
    expected = pipeline.rescore(run, model)
    monkeypatch.setattr(stream, "FIRST_CHUNK_FRAMES", frames)
    monkeypatch.setattr(stream, "MOST_CHUNK_FRAMES", frames)
    result, _ = pipeline.score(run.with_suffix(".mp4"), model)
    np.testing.assert_allclose(result.scores, expected.scores, atol=1e-4)
    assert [segment.reason for segment in result.segments] == [segment.reason for segment in expected.segments]
    np.testing.assert_array_equal(result.boxes.frame, expected.boxes.frame)
    np.testing.assert_allclose(result.boxes.x, expected.boxes.x, atol=1)


def test_a_score_looks_no_more_than_a_second_ahead(tmp_path, model, run):
    stopped = [Walker(lambda time, it=it: it.place(min(time, 3)), it.seed) for it in [*passers_by(6, 1), RUNNER]]
    scores = pipeline.score(street(tmp_path / "clip.mp4", 6, stopped), model)[0].scores
    expected = pipeline.rescore(run, model).scores
    np.testing.assert_allclose(scores[: 2 * RATE + 1], expected[: 2 * RATE + 1], atol=1e-4)
    assert abs(scores - expected).max() > 0.2


def test_a_zone_hides_what_is_in_it_and_nothing_else(model, run):
    whole, upper = [[0, 0.7], [1, 0.7], [1, 1], [0, 1]], [[0, 0], [1, 0], [1, 0.4], [0, 0.4]]
    assert pipeline.rescore(run, model, tuning=Tuning(zones=[whole])).segments == []
    assert len(pipeline.rescore(run, model, tuning=Tuning(zones=[upper])).segments) == 1


def test_a_clip_scored_against_itself_shows_its_own_incident(run):
    result = pipeline.rescore(run, None)
    assert result.provisional and [segment.kind for segment in result.segments] == ["speed"]


def test_a_stored_model_scores_the_same(tmp_path, model, run):
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    np.testing.assert_array_equal(pipeline.rescore(run, loaded).scores, pipeline.rescore(run, model).scores)
    assert loaded.summary() == model.summary()


def test_the_motion_map_shows_where_and_how_people_walk(model):
    motion = model.summary()["motion_map"]
    busiest = max(motion["cells"], key=lambda cell: cell["share"])
    assert 0.5 < busiest["row"] / motion["rows"] < 0.9 and np.argmax(busiest["directions"]) == 0
    assert busiest["speed"] == pytest.approx(30 / HEIGHT, rel=0.15)


def test_the_overlay_signs_the_edges_by_how_alike_tracks_are(run):
    [graph] = overlay(run, 30, 30)
    x, y = RUNNER.place(3)
    runner = min(graph["nodes"], key=lambda node: abs(node["x"] - x) + abs(node["y"] - y))["id"]
    assert all(0 <= node["x"] < node["x"] + node["w"] <= WIDTH for node in graph["nodes"])
    assert np.median([sign for *ends, sign in graph["edges"] if runner in ends]) < 0
    assert np.median([sign for *ends, sign in graph["edges"] if runner not in ends]) > 0.5
    assert runner in [node["id"] for node in overlay(run, 36, 36)[0]["nodes"]]


def test_verdicts_quiet_like_segments_and_go_into_training(tmp_path, monkeypatch, normal, model, run):
    monkeypatch.setattr(weights, "find", lambda: None)  # these figures read as people only now and then
    monkeypatch.setattr(weights, "fetch", lambda progress: None)

    def case(name, walker):
        return features_of(street(tmp_path / f"{name}.mp4", 6, [*passers_by(6, len(name)), walker]))

    taught, unseen = case("stray", crossing(3, top=15)), case("another", crossing(3, top=18, seed=3))
    brisk = case("brisk", crossing(3, pace=1.3, top=160))
    [dismissed], [like], [unlike] = (pipeline.rescore(path, model).segments for path in (taught, unseen, run))
    assert group_alike([dismissed.signature, like.signature, unlike.signature]) == [0, 0, 2]

    interval = LabelledInterval(taught, dismissed.first_frame, dismissed.last_frame, anomalous=False)
    retrained = pipeline.train([normal], lessons=[interval, LabelledInterval(brisk, 5, 55, anomalous=True)])
    assert pipeline.rescore(unseen, retrained).segments == []
    assert pipeline.rescore(run, retrained).segments
    assert not pipeline.rescore(brisk, model).segments and pipeline.rescore(brisk, retrained).segments


def test_a_sprinter_and_a_jogger_are_not_alike(tmp_path, model):
    [sprinter], [jogger] = (
        segments_of(tmp_path, model, 6, [*passers_by(6, 1), crossing(3, pace=pace, top=150)]) for pace in (3.7, 1.9)
    )
    assert group_alike([sprinter.signature, jogger.signature]) == [0, 1]


def test_where_nothing_ever_moves_anybody_is_odd(tmp_path):
    empty = features_of(street(tmp_path / "empty.mp4", 8, []))
    model = pipeline.train([empty])
    assert "Next to nothing moves" in model.summary()["notes"][0] and model.summary()["motion_map"] is None
    assert pipeline.rescore(empty, model).segments == []
    assert len(segments_of(tmp_path, model, 8, [crossing(7)])) == 1


def test_training_reads_no_more_than_its_bound(monkeypatch, normal):
    monkeypatch.setattr(footage, "MOST_ROWS", 5000)
    stretches = footage.sample_footage(
        [Features(normal)] * 50, footage.Ignored((), 1.5), np.random.default_rng(0), quiet
    )
    rows = [len(stretch.tracks) + len(stretch.frames) for stretch in stretches]
    assert 5000 <= sum(rows) < 5000 + max(rows)

"""The stream: the same results however footage is cut, soon after each frame, in flat memory."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml import pipeline
from ml.events import evidence
from ml.events.incidents import IncidentTracker
from ml.formats.result import Boxes
from ml.pipeline import Stream
from ml.runtime.errors import InputError
from ml.streaming import snapshot
from ml.tracking import stills
from ml.video.reader import open_video
from tests.ml.street import HEIGHT, RATE, WIDTH, crossing, passers_by, street

SECONDS = 12


@pytest.fixture(scope="module", params=["graph", "pca"])
def model(request, tmp_path_factory):
    clip = street(tmp_path_factory.mktemp("stream") / "normal.mp4", 30, passers_by(30, 0))
    pipeline.extract(clip, clip.with_suffix(".features"), scorer=request.param)
    return pipeline.train([clip.with_suffix(".features")], scorer=request.param)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    """A runner, then a covered lens, then a gap in the recording."""
    walkers = [*passers_by(SECONDS, 1), crossing(3, pace=3, top=150)]
    stamps = [frame / RATE + 60 * (frame >= 11 * RATE) for frame in range(SECONDS * RATE)]
    path = tmp_path_factory.mktemp("stream") / "clip.mp4"
    with open_video(street(path, SECONDS, walkers, lambda it, time: it * (not 7.5 < time < 10), stamps=stamps)) as clip:
        return list(clip)


def play(model, frames, cuts=(), folder=None):
    """With a folder, the stream is stored and resumed at each cut."""
    stream, updates = Stream(WIDTH, HEIGHT, model), []
    for frame in frames:
        if frame.index in cuts:
            updates += [stream.advance()[1]] if frame.index % 3 or not folder else []
            if folder:
                snapshot.save(stream, folder / "state", model)
                stream = snapshot.load(folder / "state", model)
        stream.add(frame)
    return [*updates, stream.advance(last=True)[1]]


def outcome(updates):
    closed = [each for update in updates for each in update.incidents if each.closed]
    incidents = [(each.id, each.first_frame, each.last_frame, each.kind, each.reason) for each in closed]
    boxes = Boxes.join([update.boxes for update in updates])
    return np.concatenate([update.scores for update in updates]), incidents, boxes


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.sets(st.integers(0, SECONDS * RATE - 1), min_size=1, max_size=12))
def test_cutting_footage_anywhere_changes_nothing(model, frames, tmp_path_factory, cuts):
    scores, incidents, boxes = outcome(play(model, frames))
    cut_scores, cut_incidents, cut_boxes = outcome(play(model, frames, cuts, tmp_path_factory.mktemp("state")))
    assert "view" in [kind for *_, kind, _ in incidents]
    np.testing.assert_allclose(cut_scores, scores, atol=1e-4)
    assert cut_incidents == incidents
    np.testing.assert_array_equal(cut_boxes.frame, boxes.frame)
    np.testing.assert_allclose(cut_boxes.x, boxes.x, atol=1)


@pytest.mark.parametrize("model", ["graph"], indirect=True)
def test_every_score_is_final_within_a_second(model, frames):
    updates = play(model, frames, range(1, len(frames)))
    for newest, update in zip(frames[: 11 * RATE], updates, strict=False):
        assert newest.time - frames[update.first_frame + len(update.times)].time < 1.001
    np.testing.assert_allclose(outcome(updates)[0], outcome(play(model, frames))[0], atol=1e-4)


@pytest.mark.parametrize("model", ["graph"], indirect=True)
def test_an_incident_opens_grows_and_closes_as_it_happens(model, frames):
    updates = play(model, frames, range(1, len(frames)))
    news = [(frame.time, it) for frame, update in zip(frames, updates, strict=True) for it in update.incidents]
    *growing, (closed_at, closed) = [(time, it) for time, it in news if it.id == 0]
    assert closed.closed and closed.kind == "speed" and closed_at - closed.end < 2.2
    assert growing[0][0] - closed.start < 1.2 and len(growing) > 10
    assert all(not it.closed and it.reason and time - it.end < 1 for time, it in growing)


@pytest.mark.parametrize("model", ["graph"], indirect=True)
def test_the_next_file_carries_on_where_the_last_ended(model, tmp_path):
    walkers, exact = [*passers_by(6, 1), crossing(3, pace=3, top=150)], {"crf": "0"}
    whole, _ = pipeline.score(street(tmp_path / "whole.mp4", 6, walkers, options=exact), model)
    snapshot.save(Stream(WIDTH, HEIGHT, model), tmp_path / "state", model)
    updates = []
    for start in (0, 2, 4):
        stream = snapshot.load(tmp_path / "state", model)
        with open_video(street(tmp_path / "part.mp4", 2, walkers, start=start, options=exact), start=start) as part:
            for frame in part:
                stream.add(frame)
        updates.append(stream.advance(last=start == 4)[1])
        snapshot.save(stream, tmp_path / "state", model)
    scores, [(_, first, last, *_)], _ = outcome(updates)
    np.testing.assert_allclose(scores, whole.scores, atol=1e-4)
    assert [(first, last)] == [(segment.first_frame, segment.last_frame) for segment in whole.segments]


@pytest.mark.parametrize("model", ["graph"], indirect=True)
def test_the_state_stays_flat_through_an_endless_incident(model, tmp_path, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_FRAMES", 20)
    monkeypatch.setattr(stills, "WHOLE_EVERY", 10)
    runners = [crossing(middle, pace=3, top=150) for middle in range(0, 62, 2)]
    stream, sizes = Stream(WIDTH, HEIGHT, model), []
    with open_video(street(tmp_path / "clip.mp4", 60, runners)) as clip:
        for frame in clip:
            stream.add(frame)
            if frame.index % 100 == 99:
                [incident] = stream.advance()[1].incidents
                snapshot.save(stream, tmp_path / "state", model)
                sizes.append((tmp_path / "state").stat().st_size)
    assert incident.id == 0 and incident.end > 58
    assert max(sizes[3:]) < 1.03 * max(sizes[:3])


def test_a_state_that_is_not_this_models_or_holds_code_is_refused(model, tmp_path):
    snapshot.save(Stream(WIDTH, HEIGHT, "graph"), tmp_path / "state", None)
    with pytest.raises(InputError, match="another model"):
        snapshot.load(tmp_path / "state", model)
    document, _ = snapshot.FORMAT.load(tmp_path / "state")
    snapshot.FORMAT.save(tmp_path / "state", document, {"state": np.frombuffer(pickle.dumps(print), np.uint8)})
    with pytest.raises(InputError, match="damaged"):
        snapshot.load(tmp_path / "state", None)


def incidents_in(marks, cuts=()):
    """A # is a flagged frame, and a v one of another view."""
    tracker, marks = IncidentTracker(0.5), np.array(list(marks))
    edges, found = [0, *sorted(cut for cut in cuts if cut < len(marks)), len(marks)], []
    for number in range(len(edges) - 1):
        rows = np.arange(edges[number], edges[number + 1])
        columns = rows / 10, np.full(len(rows), 0.1), marks[rows] != ".", marks[rows] == "v"
        found += tracker.update(edges[number], *columns, last=number == len(edges) - 2)
    return [(each.id, each.first_frame, each.last_frame, each.kind) for each in found if each.closed]


def test_a_lost_view_swallows_the_hand_that_covers_the_lens_and_no_longer_incident():
    assert incidents_in("..####vvvv###..") == [(0, 2, 12, "view")]
    assert [kind for *_, kind in incidents_in("#" * 40 + "v" * 20 + "#" * 40)] == ["", "view", ""]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["#", ".", "v", "#" * 9, "." * 9]), max_size=20), st.sets(st.integers(1, 100)))
def test_incidents_do_not_depend_on_the_batches(runs, cuts):
    assert incidents_in("".join(runs), cuts) == incidents_in("".join(runs))

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from ml.formats import features
from ml.formats.archive import Format
from ml.formats.features import Chunk, ClipFacts, Features, FeaturesWriter
from ml.formats.result import Boxes, Result, Segment
from ml.runtime.atomic_write import written_whole
from ml.runtime.errors import InputError
from ml.scorers.model import Model

FACTS = ClipFacts(64, 48, 60, 6.0, 6.0, ["A note."], datetime(2024, 5, 17, 12, tzinfo=UTC))
TIMES = np.arange(60) / 10


def write_features(path):
    with path.open("wb") as file:
        writer = FeaturesWriter(file, "tracks")
        for first, end in [(0, 10), (10, 30), (30, 60)]:
            arrays = {"strided": np.arange(2 * first, 2 * end)[::2], "none": np.zeros((0, 4))}
            writer.add(Chunk(first, TIMES[first:end], arrays, {}))
        writer.finish(FACTS, TIMES)
    return path


def test_features_come_back_as_written(tmp_path):
    stored = Features(write_features(tmp_path / "features"))
    assert (stored.facts, stored.kind, stored.times.tolist()) == (FACTS, "tracks", TIMES.tolist())
    assert np.concatenate([chunk.arrays["strided"] for chunk in stored.chunks()]).tolist() == list(range(0, 120, 2))
    assert stored.chunk(1).arrays["none"].shape == (0, 4)


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [(0, 0, [0]), (9, 10, [0, 10]), (10, 29, [10]), (59, 500, [30]), (-5, 30, [0, 10, 30])],
)
def test_chunks_are_found_by_frame(tmp_path, first, last, expected):
    stored = Features(write_features(tmp_path / "features"))
    assert [chunk.first_frame for chunk in stored.chunks(first, last)] == expected


@pytest.mark.parametrize("kept", [0, 5, 300, -1])
def test_features_cut_short_are_refused(tmp_path, kept):
    path = write_features(tmp_path / "features")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        Features(path)


def test_a_flipped_bit_in_a_chunk_is_noticed(tmp_path):
    path = write_features(tmp_path / "features")
    damaged = bytearray(path.read_bytes())
    damaged[20] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        list(Features(path).chunks())


def test_newer_files_are_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(features, "FORMAT", Format("features", 99))
        write_features(tmp_path / "features")
    Format("model", 99).save(tmp_path / "model", {}, {})
    Format("result", 99).save(tmp_path / "result", {}, {})
    for name, load in [("features", Features), ("model", Model.load), ("result", Result.load)]:
        with pytest.raises(InputError, match="newer Oddframe"):
            load(tmp_path / name)


def test_a_result_survives_storage_and_is_no_model(tmp_path):
    segment = Segment(1, 2, 0.1, 0.3, 0.9, 2, "fast", "speed", {"movers": []})
    boxes = Boxes([1, 2, 2], [3.6, 4, 5], [6, 7, 8], [9, 9, 9], [5, 5, 5], [0.6, 0.9, 0.7])
    result = Result(64, 48, 0.5, ["A note."], TIMES[:3], np.float32([0.1, 0.6, 0.9]), [segment], boxes)
    result.save(tmp_path / "result")
    loaded = Result.load(tmp_path / "result")
    assert loaded.segments == [segment]
    assert loaded.boxes.between(2, 2).x.tolist() == [4, 5]
    document = json.loads(json.dumps(loaded.as_json()))
    assert document["scores"] == [0.1, 0.6, 0.9]
    assert document["boxes"][0] == {"frame": 1, "x": 4, "y": 6, "w": 9, "h": 5, "score": 0.6}
    with pytest.raises(InputError, match="not an Oddframe model"):
        Model.load(tmp_path / "result")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyError), written_whole(tmp_path / "file") as file:
        file.write(b"new")
        raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

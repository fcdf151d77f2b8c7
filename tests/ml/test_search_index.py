"""Indexing drawn clips, joining passages, sketches, and the text model."""

import hashlib
import json

import numpy as np
import pytest
import safetensors.numpy

from ml import pipeline
from ml.appearance import looks, text, text_weights, weights
from ml.appearance.prompts import PROMPTS, TEMPLATES
from ml.search import areas
from ml.search.entries import WIDTH, read_vectors, vector_bytes
from ml.search.indexing import entries_of
from ml.search.packs import Pack, Rows
from ml.search.passages import CLOCK_SLACK, RESTING, Passage, join_up, pairs_in_reach
from tests.ml.yard import falling, walking, yard


def entries_in(tmp_path, seconds, *figures):
    pipeline.extract(yard(tmp_path / "yard.mp4", seconds, *figures), tmp_path / "features")
    return entries_of(tmp_path / "features", can_look=True)


def test_two_who_follow_each_other_are_two_passages(tmp_path):
    assert len({each.passage for each in entries_in(tmp_path, 6, walking(2), walking(4.5))}) == 2


def test_somebody_who_falls_is_one_passage_for_as_long_as_they_lie_and_is_seen_lying(tmp_path):
    entries = entries_in(tmp_path, 11, falling(3))
    assert {each.passage for each in entries} == {entries[0].passage} and entries[-1].path[-1, 0] > 10.5
    rest = entries[-1]
    assert rest.is_rest and looks.Look(looks.shares_of(rest.vector[None])[0], rest.vector).share("lying") > 0.3


def travelling(start, end, x, speed=0.15, y=0.5):
    """It is at `x` at time 0."""
    times = np.arange(start, end + 0.1, 0.5)
    return Passage(
        np.array([(t, x + speed * t, y, x + speed * t + 0.1, y + 0.25) for t in times]), np.zeros((0, WIDTH))
    )


@pytest.mark.parametrize(
    ("passages", "owners"),
    [
        ([travelling(0, 2, 0), travelling(2.5, 4, 0), travelling(4.5, 6, 0)], [0, 0, 0]),
        ([travelling(0, 2, 0), travelling(3.5, 5, -0.15)], [0, 0]),  # the second file is dated a second late
        ([travelling(0, 5, 0), travelling(2, 7, 0)], [0, 0]),  # overlapping exports
        ([travelling(0, 2, 0), travelling(0, 2, 0.2), travelling(2.5, 5, 0.2), travelling(2.5, 5, 0)], [0, 1, 1, 0]),
        ([travelling(0, 2, 0), travelling(2.5, 4, 0, y=0.1)], [0, 1]),
        ([travelling(0, 2, 0), travelling(12, 14, -1.5)], [0, 1]),  # the next to come that way
    ],
)
def test_what_goes_on_from_file_to_file_is_joined_and_nothing_else(passages, owners):
    assert join_up(passages, pairs_in_reach(passages, RESTING), CLOCK_SLACK) == owners


def test_a_fast_thing_does_not_jump_over_a_small_area():
    boxes = areas.swept(np.array([(0, 0, 0.4, 0.3, 0.6), (0.5, 1.2, 0.4, 1.5, 0.6)]), aspect=2)
    between, below = np.array([0.3, 0.45, 0.35, 0.5]), np.array([0.3, 0.8, 0.35, 0.9])
    assert areas.passes(boxes, between) and areas.cells_of(boxes) & areas.cells_of(between[None])
    assert not areas.passes(boxes, below) and not areas.cells_of(boxes) & areas.cells_of(below[None])


def test_a_packs_best_hundred_hold_the_true_best_three(tmp_path):
    random = np.random.default_rng(0)
    vectors = random.normal(size=WIDTH) + random.normal(size=(3000, 40)) @ random.normal(size=(40, WIDTH)) / 12
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored = read_vectors([vector_bytes(each) for each in vectors])
    assert np.einsum("ij,ij->i", stored, vectors) == pytest.approx(1, abs=0.01)
    Pack.of(Rows(*[np.arange(len(vectors))] * 5), stored).save(tmp_path / "pack")
    for query in stored[0], stored[1] - stored[2] + random.normal(size=WIDTH) / 30:
        assert set(np.argsort(stored @ query)[-3:]) <= set(
            np.argsort(Pack.load(tmp_path / "pack").estimate(query))[-100:]
        )


def test_the_text_tower_agrees_with_the_reference_that_made_the_prompts_vectors():
    """The first template has a rare word, which is spelled from parts here."""
    path = text_weights.fetch()
    mean = sum(text.embed(path, template.format(PROMPTS[0][1])) for template in TEMPLATES)
    assert mean @ np.load(looks.VECTORS)[0] / np.linalg.norm(mean) > 0.98
    assert np.isfinite(text.embed(path, "<b>白い車</b> 🚐 " * 30)).all()


def test_only_the_kept_rows_of_the_table_are_fetched_and_a_damaged_download_is_not_kept(tmp_path, monkeypatch):
    table, head = np.arange(20, dtype=np.float32).reshape(10, 2), np.ones(3, np.float32)
    tensors = {f"text_model.{text_weights.TABLE}": table, "text_model.head.bias": head, "vision_model.x": head}
    files = {"model.safetensors": (hub := safetensors.numpy.save(tensors)), "tokenizer.model": b"tokens"}
    start = 8 + int.from_bytes(hub[:8], "little")
    assert json.loads(hub[8:start])[f"text_model.{text_weights.TABLE}"]["data_offsets"][0] == 0
    kept = table[[0, 1, 2, 7]]
    digest = hashlib.sha256(b"tokens" + hub[8:start] + kept.tobytes() + head.tobytes()).hexdigest()
    values = {"TABLE_START": start, "ROW_BYTES": 8, "ALL_TOKENS": 10, "KEPT": (range(3), range(7, 8))}
    for name, value in (values | {"TOKENIZER_BYTES": 6, "SHA256": digest}).items():
        monkeypatch.setattr(text_weights, name, value)
    monkeypatch.setattr(weights, "HEADER", range(8, start))
    monkeypatch.setattr(weights, "TOWER", range(len(hub) - head.nbytes, len(hub)))
    monkeypatch.setattr(weights, "blocks_of", lambda name, part: [files[name][part.start : part.stop]])
    monkeypatch.setenv("ODDFRAME_WEIGHTS", str(tmp_path))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)

    files["tokenizer.model"] = b"broken"
    with pytest.raises(OSError, match="checksum"):
        text_weights.fetch()
    assert text_weights.find() is None
    files["tokenizer.model"], shares = b"tokens", []
    stored = safetensors.numpy.load_file(text_weights.fetch(lambda _stage, share: shares.append(share)))
    assert [each.tolist() for _, each in sorted(stored.items())] == [kept.tolist(), head.tolist()] and shares[-1] == 1

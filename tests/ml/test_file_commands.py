"""train, score and evaluate, entered as the command line enters them. One process at a time saves loading torch."""

import json
import shutil
import sys
from itertools import pairwise

import pytest

from ml.batch import recordings
from ml.video.reader import open_video
from tests.clips import encode
from tests.ml.scenes import scene
from webapp import cli


def oddframe(*arguments):
    """The exit code, or the message with which it exits."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["oddframe", *map(str, arguments), "--jobs", "1"])
        patch.setenv("DJANGO_SETTINGS_MODULE", "restored afterwards")
        try:
            cli.main()
        except SystemExit as stop:
            return stop.code
    return 0


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    (folder / "train").mkdir()
    (folder / "test").mkdir()
    scene(folder / "train/normal.mp4", 5)
    scene(folder / "test/race.mp4", 4, racer=range(30, 60))
    (folder / "labels.csv").write_text("clip,first_frame,last_frame,label\nrace,20,29,unsure\nrace,30,59,anomaly\n")
    return folder


@pytest.fixture(scope="module")
def model(labelled):
    assert oddframe("train", labelled / "train", "--out", labelled / "new/model", "--scorer", "pca") == 0
    return labelled / "new/model"


def test_bad_clips_fail_alone(labelled, model, tmp_path, capsys):
    (tmp_path / "broken.mp4").write_text("no video")
    clips = [tmp_path / "broken.mp4", tmp_path / "missing.mp4", labelled / "test"]
    assert oddframe("score", *clips, "--model", model, "--out", tmp_path / "out") == 1
    printed = capsys.readouterr()
    assert printed.out == f"{tmp_path / 'out/race.json'}: 1 segment\n"
    assert "broken.mp4: " in printed.err and "missing.mp4" in printed.err and "Scoring: 100%" in printed.err
    document = json.loads((tmp_path / "out/race.json").read_text())
    assert document.keys() >= {"width", "height", "threshold", "notes", "times", "scores", "segments", "boxes"}
    assert len(document["scores"]) == 60


def test_clips_with_one_stem_keep_their_own_results(model, tmp_path, capsys):
    short = scene(tmp_path / "short.mp4", 1)
    names = ["monday/gate.mp4", "tuesday/gate.mp4", "tuesday/GATE.mov"]
    for name in names:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(short, tmp_path / "in" / name)
    assert oddframe("score", tmp_path / "in", "--model", model, "--out", tmp_path / "out") == 0
    assert set((tmp_path / "out").rglob("*.json")) == {tmp_path / "out" / f"{name}.json" for name in names}
    assert capsys.readouterr().err.count("shares its stem") == 3


def test_slips_get_one_sentence_and_lose_nothing(labelled, model, tmp_path):
    clip = labelled / "test/race.mp4"
    content = clip.read_bytes()
    assert "will not be replaced" in oddframe("train", labelled / "train", "--out", clip)
    assert "is a folder" in oddframe("train", clip, "--out", tmp_path)
    assert "is a file" in oddframe("score", clip, "--out", clip)
    assert "not an Oddframe model" in oddframe("score", clip, "--model", clip, "--out", tmp_path)
    assert "No such file" in oddframe("score", clip, "--model", tmp_path / "none", "--out", tmp_path)
    assert "is a pca model" in oddframe("score", clip, "--model", model, "--scorer", "graph", "--out", tmp_path)
    assert "no train and test" in oddframe("evaluate", tmp_path)
    assert clip.read_bytes() == content


def test_evaluate_reports_seeds_and_draws(labelled, tmp_path, capsys):
    assert oddframe("evaluate", labelled, "--scorer", "pca", "--seeds", 2, "--json", "--plots", tmp_path) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["seeds"], report["incidents_found"], report["false_alarms"]) == ([0, 1], 1, 0)
    assert report["auc"] > 99 and report["range"]["auc"][0] <= report["auc"]
    assert {path.name for path in tmp_path.glob("*.png")} == {"roc.png", "timelines.png"}


def test_files_that_follow_on_share_incidents_even_in_pieces_and_overlapping_exports(model, tmp_path, monkeypatch):
    with open_video(scene(tmp_path / "whole.mp4", 6, racer=range(30, 60))) as video:
        pictures = [frame.bgr() for frame in video]

    def export(folder, cuts):
        (tmp_path / folder).mkdir(parents=True)
        for first, end in pairwise(cuts):
            path = tmp_path / folder / f"03-04-2024 12.00.{first // 15:02}.mp4"  # a date that could be either
            encode(path, pictures[first:end], rate=15, options={"crf": "0"})

    def scored(folder):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        assert oddframe("score", tmp_path / folder, "--model", model, "--out", tmp_path / "out" / folder) == 0
        documents = [json.loads(path.read_text()) for path in sorted((tmp_path / "out" / folder).rglob("*.json"))]
        incidents = [[each["incident"] for each in document["segments"]] for document in documents]
        return [score for document in documents for score in document["scores"]], incidents

    export("uncut", [0, 90])
    export("both/cut", cuts := [0, 18, 36, 54, 75, 90])
    export("both/again", [45, 90])
    expected, _ = scored("uncut")
    [segment] = json.loads(next((tmp_path / "out/uncut").iterdir()).read_text())["segments"]
    flagged = [[1] * (first <= segment["last_frame"] and end > segment["first_frame"]) for first, end in pairwise(cuts)]
    assert scored("both/cut") == (pytest.approx(expected, abs=1e-4), flagged)
    assert {number for numbers in scored("both")[1] for number in numbers} == {1}
    monkeypatch.setattr(recordings, "PIECE_SECONDS", 2)
    monkeypatch.setattr(recordings, "PIECE_FILES", 2)
    assert scored("both/cut") == (pytest.approx(expected, abs=1e-4), flagged)

import cv2
import numpy as np
import pytest

from ml.evaluation.labels import read_labels
from ml.evaluation.metrics import measure
from ml.evaluation.sets import open_set
from ml.evaluation.truth import Truth
from ml.formats.result import Boxes, Result, Segment
from ml.runtime.errors import InputError
from ml.video.reader import open_video

HEADER = "clip,first_frame,last_frame,label\n"
CLEAN = HEADER + "Café,60,1179,anomaly\nB,0,5,unsure\n"


def result_of(scores, alarms=(), boxes=()):
    segments = [Segment(first, last, first, last + 1, 1, first, "", "") for first, last in alarms]
    columns = np.array(boxes).reshape(-1, 6).T
    return Result(10, 10, 0.5, [], np.arange(len(scores), dtype=float), np.float32(scores), segments, Boxes(*columns))


def test_frame_figures_match_a_count_by_hand():
    #                      normal             unsure  anomalous
    result = result_of([0.1, 0.2, 0.3, 0.7, 0.0, 0.4, 0.6, 0.8, 0.9])
    figures = measure([result], [Truth("a", incidents=[(5, 8)], unsure=[(4, 4)])])
    assert figures["auc"] == pytest.approx(100 * 14 / 16)
    for name in ("accuracy", "sensitivity", "specificity", "balanced_accuracy"):
        assert figures[name] == pytest.approx(75)
    assert figures["eer"] == pytest.approx(25)
    assert figures["pixel_auc"] is figures["boxes_on_target"] is None


def test_an_alarm_is_false_only_if_it_touches_no_label():
    truth = Truth("a", incidents=[(10, 19), (50, 59)], unsure=[(30, 37)])
    figures = measure([result_of([0] * 100, alarms=[(5, 10), (37, 40), (70, 71), (90, 99)])], [truth])
    assert (figures["incidents"], figures["incidents_found"], figures["false_alarms"]) == (2, 1, 2)
    assert figures["false_alarms_per_hour"] == pytest.approx(2 * 3600 / 72)


def test_an_incident_with_a_kind_and_a_box_is_found_only_by_both():
    def found(kind, box):
        result = result_of([0] * 10, alarms=[(2, 6)], boxes=[(3, *box, 1)])
        result.segments[0].kind = kind
        truth = Truth("a", [(3, 5)], kinds={(3, 5): "person_down"}, boxes={(3, 5): (0, 0, 4, 4)})
        return measure([result], [truth])["incidents_found"]

    assert [found("person_down", (1, 1, 2, 2)), found("stay", (1, 1, 2, 2)), found("person_down", (6, 6, 3, 3))] == [
        1,
        0,
        0,
    ]


def test_another_view_is_no_find_and_no_false_alarm():
    result = result_of([0] * 10, alarms=[(0, 1), (4, 6)])
    for segment in result.segments:
        segment.kind = "view"
    figures = measure([result], [Truth("a", [(5, 5)])])
    assert (figures["incidents_found"], figures["false_alarms"], figures["unjudged_seconds"]) == (0, 0, 5)


def test_a_set_without_anomalies_has_no_auc():
    figures = measure([result_of([0.1, 0.9])], [Truth("a")])
    assert (figures["auc"], figures["sensitivity"], figures["specificity"]) == (None, None, 50)


def test_boxes_are_judged_against_masks():
    masks = np.zeros((5, 10, 10), bool)
    masks[2:, :5, :4] = True
    boxes = [
        (1, 0, 0, 2, 2, 0.7),  # a normal frame, so a false positive up to 0.7
        (2, 0, 0, 4, 2, 0.9),  # 40% of the mask: found
        (3, 0, 0, 4, 1, 0.9),  # 20%, and found only with the next box, at 0.6
        (3, 0, 1, 10, 9, 0.6),  # less than a quarter of it is on target
        (4, 6, 6, 2, 2, 0.9),  # elsewhere: never found
    ]
    figures = measure([result_of([0] * 5, boxes=boxes)], [Truth("a", [(2, 4)], masks=lambda: masks)])
    assert figures["boxes_on_target"] == pytest.approx(50)
    assert figures["pixel_auc"] == pytest.approx(100 * (2 + 1 + 0) / 6)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode(),
        ("Labels of May,,,\n\n" + CLEAN + ",,,\n").encode(),
        'Label, Note, Clip, First Frame, Last Frame\nAnomaly , "a, b", Café, 60.0, "1,179"\nUNSURE,,B,0,5'.encode(),
    ],
)
def test_labels_read_alike_however_they_were_saved(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content)
    labels = [(it.clip, it.first_frame, it.last_frame, it.label) for it in read_labels(tmp_path / "labels.csv")]
    assert labels == [("Café", 60, 1179, "anomaly"), ("B", 0, 5, "unsure")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "header row"),
        ("A,1,2,anomaly", "header row"),
        (HEADER + "A,5,2,anomaly", "line 2: last_frame 2 comes before"),
        (HEADER + "A,1.5,2,anomaly", "line 2: “1.5” is not a frame number"),
        (HEADER + "A,-1,2,anomaly", "not a frame number"),
        (HEADER + "A,1,2.000,anomaly", "could be 2 or 2000"),
        (HEADER + "A,1,2,bike", "must be anomaly, unsure or normal"),
        (HEADER + "\nA,1,2", "line 3, has no label"),
    ],
)
def test_bad_labels_are_named(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "labels.csv")


def test_labels_must_name_a_clip_and_fit_it(tmp_path):
    for name in ("train/a.mp4", "test/Gate.mp4"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    (tmp_path / "labels.csv").write_text(HEADER + "test\\gate.MP4,1,9,anomaly\nGate,1,9,anomaly")
    (truth,) = open_set(tmp_path).truths
    assert truth.incidents == [(1, 9)]
    with pytest.raises(InputError, match="up to frame 9, but its frames are 0 to 8"):
        truth.check_fits(np.arange(9.0))
    (tmp_path / "labels.csv").write_text(HEADER + "Door,1,9,anomaly")
    with pytest.raises(InputError, match="line 2: no test clip is called “Door”"):
        open_set(tmp_path)


def test_ucsd_is_read_as_its_authors_distribute_it(tmp_path):
    root = tmp_path / "UCSDped1"
    for folder, name in [
        ("Train/Train001", "{:03}.tif"),
        ("Test/Test002", "{:03}.tif"),
        ("Test/Test002_gt", "{:03}.bmp"),
    ]:
        (root / folder).mkdir(parents=True)
        for number in range(1, 9):
            cv2.imwrite(root / folder / name.format(number), np.full((16, 24), 255 * (number > 4), np.uint8))
        for litter in (".DS_Store", "._001.tif", "../._UCSDped1.m", "../UCSDped1.m~"):
            (root / folder / litter).write_bytes(b"\0\5\x16\7")
    (root / "Test/Test002/003.tif").write_bytes(b"II*\0")
    (root / "Test/UCSDped1.m").write_text(
        "TestVideoFile = {};\n% gt_frame = [9:9]\n"
        "TestVideoFile{end+1}.gt_frame = [1:2];\nTestVideoFile{end+1}.gt_frame = [1:1, 5:8];\n"
    )

    labelled = open_set(root)
    assert [clip.name for clip in labelled.train + labelled.test] == ["Train001", "Test002"]
    (truth,) = labelled.truths
    with open_video(labelled.test[0]) as video:
        times = np.array([frame.time for frame in video])
    assert truth.anomalous(times).tolist() == [True, False, False, True, True, True, True]
    assert truth.masks().any(axis=(1, 2)).tolist() == [False] * 4 + [True] * 4
    with pytest.raises(InputError, match="name one of the sets in it: UCSDped1"):
        open_set(tmp_path)

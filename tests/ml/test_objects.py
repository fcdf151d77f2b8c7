"""What the stills add to motion, with the real appearance model on a drawn yard."""

import cv2
import numpy as np
import pytest

from ml import pipeline
from ml.appearance.looks import Ration, look_at
from ml.formats.features import Features
from ml.runtime.progress import quiet
from ml.scene.census import Census, Stay
from ml.scene.registration import homography_between, keypoints_of
from ml.scorers.graph import lighting
from ml.scorers.graph.footage import Ignored
from ml.scorers.model import Model
from ml.scorers.objects import search, stays, survey
from ml.scorers.objects.sight import Sight
from ml.scorers.settings import Training, Tuning
from ml.streaming import snapshot
from ml.tracking.stills import Lighting
from ml.video.reader import open_video
from tests.ml.yard import HEIGHT, MIDDLE, WIDTH, falling, ground, leaving_a_suitcase, parking, person, walking, yard

WALKERS = [walking(middle, y) for middle, y in zip(range(4, 40, 6), (205, 190, 215, 200, 210, 195), strict=True)]


def features_of(clip):
    pipeline.extract(clip, clip.with_suffix(".features"))
    return clip.with_suffix(".features")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("yard")


@pytest.fixture(scope="module")
def normal(folder):
    return features_of(yard(folder / "normal.mp4", 40, *WALKERS))


@pytest.fixture(scope="module")
def model(normal):
    return pipeline.train([normal])


@pytest.fixture(scope="module")
def fall(folder):
    return features_of(yard(folder / "fall.mp4", 22, falling(4, until=14)))


def scored(tmp_path, model, seconds, *figures, zones=(), **options):
    return pipeline.score(yard(tmp_path / "clip.mp4", seconds, *figures, **options), model, tuning=Tuning(zones=zones))[
        0
    ]


def of_kind(result, kind):
    return [segment for segment in result.segments if segment.kind == kind]


def test_a_person_is_down_for_as_long_as_they_lie_there(model, fall):
    result = pipeline.rescore(fall, model)
    [down] = of_kind(result, "person_down")
    assert down.start < 9 and 14 < down.end < 18.5
    assert down.label == "person" and down.reason.startswith("A person has been lying on the ground for 1")
    [box] = result.boxes.between(120, 120).as_json()
    assert abs(box["x"] - MIDDLE) < 12 and 50 < box["w"] < 100 and box["h"] < 60


@pytest.mark.parametrize("trained", [True, False], ids=["with a model", "with no normal footage"])
def test_a_person_down_is_named_when_the_clip_starts_with_them_lying_there(tmp_path, model, trained):
    [down] = scored(tmp_path, model if trained else None, 7, falling(-5)).segments
    assert down.kind == "person_down" and down.end == pytest.approx(7)


def test_somebody_whom_the_search_found_is_down_only_until_they_get_up(tmp_path):
    [down] = of_kind(scored(tmp_path, None, 15, falling(-5, until=6)), "person_down")
    assert down.start < 4 and 6 <= down.end < 13


@pytest.mark.parametrize("shape", [(16, 16), (400, 8), (8, 900), (301, 203)])
def test_the_search_takes_a_picture_of_any_shape(shape):
    assert not len(search.bodies_in(np.full((*shape, 3), 90, np.uint8)))


def test_a_fall_is_the_same_when_the_stream_is_stored_and_resumed_all_along(tmp_path, model, fall):
    expected, stream, updates = pipeline.rescore(fall, model), pipeline.Stream(WIDTH, HEIGHT, model), []
    with open_video(fall.with_suffix(".mp4")) as video:
        for frame in video:
            stream.add(frame)
            if frame.index % 17 == 0:
                updates.append(stream.advance()[1])
                snapshot.save(stream, tmp_path / "state", model)
                stream = snapshot.load(tmp_path / "state", model)
    updates.append(stream.advance(last=True)[1])
    np.testing.assert_allclose(np.concatenate([update.scores for update in updates]), expected.scores, atol=1e-4)
    reasons = [each.reason for update in updates for each in update.incidents if each.closed]
    assert reasons == [segment.reason for segment in expected.segments]


def test_a_fall_needs_no_normal_footage(fall):
    assert len(of_kind(pipeline.rescore(fall, None), "person_down")) == 1


def test_somebody_who_falls_beside_a_van_that_has_just_parked_is_not_taken_for_part_of_it(tmp_path, model):
    assert of_kind(scored(tmp_path, model, 19, parking(2), falling(11)), "person_down")


def test_one_fall_in_the_normal_footage_excuses_no_other(normal, fall):
    assert of_kind(pipeline.rescore(fall, pipeline.train([normal, fall])), "person_down")


@pytest.mark.parametrize("trained", [True, False], ids=["with a model", "with no normal footage"])
def test_a_bag_is_left_only_once_its_owner_has_gone(tmp_path, model, trained):
    result = scored(tmp_path, model if trained else None, 32, leaving_a_suitcase(4, waits=12))
    [left] = of_kind(result, "left_object")
    assert left.start > 22 and left.end == pytest.approx(32) and left.label == "luggage"


def test_a_zone_hides_a_person_down_and_follows_a_bumped_camera(tmp_path, model):
    def bumped(picture, time):
        return cv2.warpAffine(
            picture, np.float32([[1, 0, -70], [0, 1, 20]]), (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT
        )

    result = scored(tmp_path, model, 7, falling(-5), change=bumped)
    assert (result.moved, result.judgement, [each.kind for each in result.segments]) == (True, "ok", ["person_down"])
    assert sum("camera has moved" in note for note in result.notes) == 1
    assert abs(result.boxes.x[-1] - (MIDDLE - 70)) < 12
    where_they_lie = [[0.52, 0.6], [0.7, 0.6], [0.7, 0.85], [0.52, 0.85]]
    assert scored(tmp_path, model, 7, falling(-5), change=bumped, zones=[where_they_lie]).segments == []


def test_a_camera_bumped_part_way_raises_nothing(tmp_path, model):
    result = scored(tmp_path, model, 10, walking(6), change=lambda it, time: np.roll(it, 50 * (time > 3), axis=1))
    assert result.moved and result.segments == [] and "moved at 0:03" in result.notes[0]


def web(picture, time):
    x = round(MIDDLE + 60 * np.sin(time * 1.5))
    for lean in -25, 0, 25:
        cv2.line(picture, (x + lean, 0), (x - lean, HEIGHT), (250, 250, 250), 5)


def lorry_from_above(picture, time):
    x = round(40 + 90 * time % 400)
    cv2.rectangle(picture, (x - 35, 20), (x + 35, 250), (235, 235, 235), -1)
    cv2.rectangle(picture, (x - 28, 200), (x + 28, 228), (90, 70, 50), -1)
    for y in range(35, 180, 24):
        cv2.rectangle(picture, (x - 22, y), (x + 22, y + 9), (60, 60, 60), -1)


@pytest.mark.parametrize("figure", [web, lorry_from_above])
def test_only_people_teach_how_tall_a_person_is(figure, normal, model, tmp_path):
    clips = [Features(normal), Features(features_of(yard(tmp_path / "tall.mp4", 20, figure)))]
    census = survey.take_census(clips, model.trained.backgrounds, Ignored((), WIDTH / HEIGHT), True, quiet, Training())
    assert census.person.at_middle * HEIGHT == pytest.approx(82, abs=8)


def test_the_census_ends_when_its_looks_are_spent(normal, model, monkeypatch):
    def census_of(clips):
        scorer = model.trained
        return survey.take_census(clips, scorer.backgrounds, Ignored((), WIDTH / HEIGHT), True, quiet, Training())

    one = census_of([Features(normal)])
    monkeypatch.setattr(survey, "MOST_LOOKS", 1)
    assert one.labels and census_of([Features(normal)] * 3).labels == one.labels


def test_a_bump_is_measured_exactly_though_a_part_of_the_picture_matches_elsewhere():
    bumped = np.roll(ground(), 50, axis=1)
    homography = homography_between(keypoints_of(bumped), keypoints_of(ground()), WIDTH / HEIGHT)
    np.testing.assert_allclose(homography, [[1, 0, -50 / HEIGHT], [0, 1, 0], [0, 0, 1]], atol=0.005)


def test_a_person_down_does_not_outlast_a_covered_lens(tmp_path, model):
    result = scored(tmp_path, model, 20, falling(1, until=10), change=lambda it, time: it * (not 8 < time < 15))
    assert [each.kind for each in result.segments[-2:]] == ["person_down", "view"]


def web(picture, time):
    x = 300 + 60 * np.sin(5 * time)
    strand = np.array([(x + 30 * np.sin(y / 70 + 3 * time), y) for y in range(0, HEIGHT, 10)], np.int32)
    glow = cv2.polylines(np.zeros_like(picture), [strand], False, (150, 150, 150), 5)
    return cv2.add(picture, cv2.GaussianBlur(glow, (0, 0), 2))


def passing_light(picture, time):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return cv2.convertScaleAbs(picture * (1 + 0.6 * np.exp(-((x - 150 * time) ** 2 + (y - 60) ** 2) / 4000))[..., None])


def van_before_the_lens(picture, time):
    cv2.rectangle(picture, (0, 0), (int(np.interp(time, (0, 1, 4, 5), (0, 220, 220, 0))), HEIGHT), (200, 120, 40), -1)
    for y in range(0, HEIGHT, 30):
        cv2.line(picture, (0, y), (int(np.interp(time, (0, 1, 4, 5), (0, 220, 220, 0))), y + 12), (20, 20, 20), 6)
    return picture


@pytest.mark.parametrize("change", [web, passing_light])
def test_what_is_no_thing_raises_nothing(tmp_path, model, change):
    assert scored(tmp_path, model, 6, change=change).segments == []


def test_a_large_object_is_no_change_of_view(tmp_path, model):
    assert not of_kind(scored(tmp_path, model, 6, change=van_before_the_lens), "view")


def test_a_reason_names_the_thing(tmp_path, model):
    [run] = scored(tmp_path, model, 5, lambda picture, time: person(picture, 170 * (time - 1), 205, 14 * time)).segments
    assert run.label == "person" and run.reason.startswith("A person, at ")


def test_without_the_weights_no_result_is_an_all_clear(tmp_path, monkeypatch, model, normal, fall):
    monkeypatch.setenv("ODDFRAME_WEIGHTS", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = pipeline.rescore(fall, model)
    assert (result.judgement, result.caveat) == ("partial", "Motion only") and not of_kind(result, "person_down")
    assert pipeline.train([normal]).summary()["motion_only"] and not model.summary()["motion_only"]


def test_day_and_infrared_each_get_their_own_normal(tmp_path, monkeypatch, normal):
    def infrared(picture, time):
        return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)

    monkeypatch.setattr(lighting, "FEWEST_SECONDS", 20)
    night = features_of(yard(tmp_path / "night.mp4", 25, change=infrared))
    pipeline.train([normal, night]).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    assert list(model.trained.motions) == [Lighting.DAY, Lighting.INFRARED]
    assert scored(tmp_path, model, 6, walking(3)).segments == []
    assert scored(tmp_path, model, 6, walking(3), change=infrared).segments


def test_parked_cars_excuse_no_loiterer_and_no_dwell_time_has_a_ceiling():
    here, there = np.array([0.3, 0.5]), np.array([1.4, 0.5])
    census = Census(passers=200, stays=[(Stay.PARKED, *here, 800.0)] * 2 + [(Stay.STANDING, *there, 300.0)])
    assert census.dwell_time(Stay.STANDING, here) < 20
    assert census.dwell_time(Stay.PARKED, here) == 1600 and census.dwell_time(Stay.STANDING, there) == 600


def test_lying_is_normal_only_where_it_is_a_habit():
    lawn, road = np.array([0.3, 0.5]), np.array([1.4, 0.5])
    census = Census(stays=[(Stay.DOWN, *lawn, 60.0)] * 3 + [(Stay.DOWN, *road, 60.0)] * 2)
    assert census.dwell_time(Stay.DOWN, lawn) == np.inf and census.dwell_time(Stay.DOWN, road) < 5


def test_a_kind_is_new_only_as_far_as_the_evidence_goes():
    assert Census(labels={}).is_new("boat") and not Census(labels={"boat": 1}).is_new("boat")
    assert not Census(labels={"person": 3}).is_new("vehicle") and Census(labels={"person": 30}).is_new("vehicle")
    assert not Census(labels=None).is_new("boat")


def fog(picture, time):
    return cv2.convertScaleAbs(picture, alpha=0.35, beta=110)


def new_shadows(picture, time):
    for left, right in (0, 60), (110, 200), (360, 440):
        picture[:, left:right] //= 3
    return picture


@pytest.mark.parametrize("change", [fog, new_shadows])
def test_a_fall_is_named_in_light_that_the_normal_footage_never_showed(change, model, tmp_path):
    assert of_kind(scored(tmp_path, model, 14, falling(4), change=change), "person_down")


def test_a_body_is_confirmed_though_other_things_use_up_the_looks(model, fall, monkeypatch):
    look = stays.Stays._look

    def spending_the_rest(self, each, time):
        look(self, each, time)
        if each.seems_to_lie:
            self._for_newcomers = self._for_others = Ration(np.inf, 0, 0)

    monkeypatch.setattr(stays.Stays, "_look", spending_the_rest)
    assert of_kind(pipeline.rescore(fall, model), "person_down")


def test_a_bag_that_the_usual_looks_miss_is_named_by_tight_ones(model, tmp_path, monkeypatch):
    monkeypatch.setattr(Sight, "look", lambda self, box, *_: look_at(self.crop(box + np.array([0.6, 0, 0.6, 0]))))
    assert of_kind(scored(tmp_path, model, 18, leaving_a_suitcase(4)), "left_object")

"""A clip passes as clean only if all of it was judged, by a model that could have flagged it."""

import re

import pytest

from analysis.jobs.runner import run_pending
from analysis.models import Clip, Job
from ml import demo, pipeline
from ml.formats.result import Result
from tests.clips import WALKWAY_SIZE, encode, fast_mover, numbered, walkway
from tests.results import rescored, scored_clip, upload
from tests.web.test_camera_pages import browser_of, listed, make_clip
from tests.web.test_learning import camera_of, versions
from tests.web.test_rescoring import alarms_heard, confirm

LEFT_HALF = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
WHOLE = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.fixture
def normal(tmp_path):
    return walkway(tmp_path / "normal.mp4", seconds=20)


@pytest.fixture
def change(camera, admin):
    return lambda **settings: admin.patch(f"/api/v1/cameras/{camera.pk}/", settings, format="json")


@pytest.fixture
def trained(camera, admin, normal, change, tmp_path):
    """A camera with a model of the scorer that trains fastest. Returns its clip to review."""
    change(scorer="pca")
    upload(admin, camera, normal, purpose="normal")
    run_pending()  # or the next clip would first be scored against itself, which is slow
    clip = upload(admin, camera, walkway(tmp_path / "calm.mp4", seed=2)).json()["id"]
    run_pending()
    return Clip.objects.get(pk=clip)


def page_of(person, camera, tab="", **query):
    return browser_of(person).get(f"/cameras/{camera.pk}/{tab}", query).text


def rows_of(person, camera, purpose="review"):
    """The markup of each row of the list, by the name of its clip."""
    rows = page_of(person, camera, purpose=purpose).split('<li id="clip-')[1:]
    return {re.search('data-name="(.*?)"', row)[1]: row for row in rows}


def green(person, camera, purpose="review"):
    return [name for name, row in rows_of(person, camera, purpose).items() if "badge good" in row]


def during_training(monkeypatch, deed):
    def train(*args, real=pipeline.train, **options):
        deed()
        return real(*args, **options)

    monkeypatch.setattr(pipeline, "train", train)


def test_only_a_whole_and_current_judgement_is_green(camera, admin):
    camera.tuning_revision = 1
    camera.save()
    make_clip(camera, "clean", tuning_revision=1)
    make_clip(camera, "stale")
    make_clip(camera, "guessed", tuning_revision=1, provisional=True)
    make_clip(camera, "cut", tuning_revision=1, judgement="partial", caveat="The file is cut short")
    make_clip(camera, "tiny", tuning_revision=1, judgement="too_small")
    assert green(admin, camera) == ["clean"]
    rows = rows_of(admin, camera)
    assert "The file is cut short" in rows["cut"] and "Too small to judge" in rows["tiny"]
    assert listed(browser_of(admin), camera, show="problems") == ["tiny", "cut"]


def test_a_model_goes_out_of_use_with_the_last_of_its_footage(camera, admin, trained):
    mistake = camera.clips.get(purpose="normal")
    admin.patch(f"/api/v1/clips/{mistake.pk}/", {"purpose": "review"})
    run_pending()
    assert (camera_of(admin, camera)["status"], camera_of(admin, camera)["model"]) == ("untrained", None)
    assert [clip.provisional for clip in camera.clips.all()] == [True, True]
    assert green(admin, camera) == []

    assert "no longer normal footage" in page_of(admin, camera, "model/")
    admin.post(f"/api/v1/models/{versions(admin)[0]['id']}/activate/")
    run_pending()
    assert "no longer normal footage" in camera_of(admin, camera)["flaws"][0]
    assert "Model 1 is out of date" in page_of(admin, camera)
    shown = admin.get(f"/api/v1/clips/{mistake.pk}/").json()
    assert (shown["judgement"], shown["caveat"]) == ("partial", "The model learned this clip as normal")


def test_a_model_is_held_if_its_footage_went_while_it_was_trained(camera, admin, trained, tmp_path, monkeypatch):
    mistake = upload(admin, camera, fast_mover(tmp_path / "cyclist.mp4"), purpose="normal").json()["id"]
    during_training(monkeypatch, lambda: admin.patch(f"/api/v1/clips/{mistake}/", {"purpose": "review"}))
    run_pending()
    clean, tainted, _ = versions(admin)
    assert clean["active"] and "moved to review" in tainted["held_reason"]
    assert Clip.objects.get(pk=mistake).caveat == ""


def test_normal_clips_that_were_left_out_say_so_and_never_become_the_picture(camera, admin, trained, tmp_path):
    upload(admin, camera, numbered(tmp_path / "stray.mp4"), purpose="normal")
    upload(admin, camera, walkway(tmp_path / "brief.mp4", seconds=1), purpose="normal")
    assert green(admin, camera, "normal") == ["normal.mp4"]
    run_pending()
    assert green(admin, camera, "normal") == ["normal.mp4"]
    rows = rows_of(admin, camera, "normal")
    assert "Does not show the same view" in rows["stray.mp4"] and "Too short to learn from" in rows["brief.mp4"]
    assert camera_of(admin, camera)["poster"] == f"/api/v1/clips/{camera.clips.get(name='normal.mp4').pk}/poster/"


def test_one_stray_normal_clip_is_left_out_though_it_is_longer_than_six_good_ones(camera, admin, change, tmp_path):
    change(scorer="pca")
    for seed in range(6):
        upload(admin, camera, walkway(tmp_path / f"{seed}.mp4", seconds=4, seed=seed), purpose="normal")
    elsewhere = (picture[::-1, ::-1] for picture in demo.walkway(30, seed=9, size=WALKWAY_SIZE, rate=10))
    upload(admin, camera, encode(tmp_path / "stray.mp4", list(elsewhere)), purpose="normal")
    run_pending()
    assert sorted(green(admin, camera, "normal")) == [f"{seed}.mp4" for seed in range(6)]
    assert "Does not show the same view" in rows_of(admin, camera, "normal")["stray.mp4"]
    assert camera_of(admin, camera)["poster"] == f"/api/v1/clips/{camera.clips.get(name='5.mp4').pk}/poster/"


def test_a_trickle_of_normal_clips_lets_each_training_finish(camera, admin, trained, change, tmp_path, monkeypatch):
    monkeypatch.setattr("ml.scorers.graph.training.STEPS", 40)
    trickle = [walkway(tmp_path / "more.mp4", seed=2)]
    change(scorer="graph")
    during_training(monkeypatch, lambda: trickle and upload(admin, camera, trickle.pop(), purpose="normal"))
    run_pending()
    assert not Job.objects.filter(status="cancelled").exists()
    assert [round(version["seconds"]) for version in versions(admin)] == [28, 20, 20]


@pytest.mark.parametrize("ending", ["done", "cancelled", "failed"])
def test_new_zones_rescore_each_clip_once_however_the_training_ends(camera, admin, trained, change, ending):
    job = change(zones=[LEFT_HALF], alarm_budget=0.001).json()["activity"]["job"]
    assert green(admin, camera) == []
    if ending == "cancelled":
        admin.post(f"/api/v1/jobs/{job}/cancel/")
    elif ending == "failed":
        camera.clips.filter(purpose="normal").update(status="failed")
    run_pending()
    assert Job.objects.get(pk=job).status == ending
    assert Clip.objects.get(pk=trained.pk).revision == trained.revision + 1
    assert green(admin, camera) == ["calm.mp4"]


def test_a_model_trained_under_a_removed_zone_neither_flags_it_all_nor_passes_it(camera, admin, trained, change):
    change(zones=[LEFT_HALF], scorer="graph")
    run_pending()
    zoned = versions(admin)[0]["id"]
    scores = admin.get(f"/api/v1/clips/{trained.pk}/scores/").json()["scores"]
    change(zones=[])
    run_pending()
    assert "zone that has since been removed" in page_of(admin, camera, "model/")

    admin.post(f"/api/v1/models/{zoned}/activate/")
    run_pending()
    result = admin.get(f"/api/v1/clips/{trained.pk}/scores/").json()
    assert (result["scores"], result["caveat"]) == (scores, "A removed zone is still ignored")
    assert green(admin, camera) == [] and "Needs attention" in page_of(admin, camera)
    assert change(zones=[WHOLE]).json()["flaws"] == []


def test_a_zone_over_an_incident_is_foretold_and_is_no_reason_to_hold_a_model(camera, admin, normal, change, tmp_path):
    upload(admin, camera, normal, purpose="normal")
    upload(admin, camera, fast_mover(tmp_path / "cyclist.mp4"))
    run_pending()
    incident = camera.segments.latest("peak")
    confirm(admin, incident)

    def covered(zone):
        answer = admin.post(f"/api/v1/cameras/{camera.pk}/zones-preview/", {"zones": [zone]}, format="json")
        return answer.json()["confirmed_covered"]

    assert (covered(WHOLE), covered([[0, 0], [1, 0], [1, 0.05]])) == ([incident.pk], [])
    change(zones=[WHOLE])
    run_pending()
    assert versions(admin)[0]["active"]


def test_a_first_model_that_loses_a_confirmed_incident_is_held(camera, admin, normal, change):
    clip = Clip.objects.get(pk=upload(admin, camera, normal).json()["id"])
    change(scorer="pca", alarm_budget=0.001)
    run_pending()
    clip.refresh_from_db()
    confirm(admin, rescored(clip, (40, 60), provisional=True).segments.get())
    upload(admin, camera, normal, purpose="normal")
    run_pending()
    assert camera_of(admin, camera)["model"] is None
    assert "It would lose 1 confirmed incident. Until one is" in page_of(admin, camera)


def test_incidents_beside_a_wrong_view_raise_alarms(camera, monkeypatch):
    def mostly_another_view(*args, real=Result, **options):
        result = real(*args, **options, judgement="wrong_view")
        result.segments[0].kind = "view"
        return result

    monkeypatch.setattr("tests.results.Result", mostly_another_view)
    with alarms_heard() as heard:
        scored_clip(camera, (0, 400), (500, 540))
    assert heard == [500]


def test_cancelling_a_change_of_scorer_takes_it_back(camera, admin, trained, change):
    job = change(scorer="graph").json()["activity"]["job"]
    assert "Chosen, not in use yet" in page_of(admin, camera, "settings/")
    admin.post(f"/api/v1/jobs/{job}/cancel/")
    shown = camera_of(admin, camera)
    assert (shown["scorer"], shown["status"]) == ("pca", "ready")


def test_the_sensitivity_preview_adds_up_and_foretells_the_queue(camera, admin, trained, change, tmp_path):
    for seed in (3, 4, 5):
        upload(admin, camera, fast_mover(tmp_path / f"{seed}.mp4", seed=seed))
    run_pending()
    confirm(admin, camera.segments.latest("peak"))
    outcomes = set()
    for budget in (3000, 0.001, 300):
        preview = admin.get(f"/api/v1/cameras/{camera.pk}/sensitivity/", {"budget": budget}).json()
        before = set(camera.segments.filter(verdict="").values_list("pk"))
        assert preview["alarms_now"] == camera_of(admin, camera)["waiting"]
        change(alarm_budget=budget)
        run_pending()
        after = set(camera.segments.filter(verdict="").values_list("pk"))
        assert (preview["alarms_removed"], preview["alarms_added"]) == (len(before - after), len(after - before))
        assert preview["alarms"] == camera_of(admin, camera)["waiting"]
        outcomes |= {name for name in ("alarms_removed", "alarms_added") if preview[name]}
    assert len(outcomes) == 2


def test_a_file_cut_short_says_so_and_keeps_saying_so(camera, admin, trained, change, tmp_path):
    whole = encode(tmp_path / "whole.mkv", list(demo.walkway(12, seed=2, size=WALKWAY_SIZE, rate=10)))
    (tmp_path / "cut.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    upload(admin, camera, tmp_path / "cut.mkv")
    for budget in (0.002, 0.001):
        change(alarm_budget=budget)
        run_pending()
        assert green(admin, camera) == ["calm.mp4"]
        assert "Not fully judged" in rows_of(admin, camera)["cut.mkv"]
        assert "cut short" in camera.clips.get(name="cut.mkv").caveat

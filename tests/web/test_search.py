"""Search through REST: on a drawn yard with the real models, and on entries with chosen paths and looks."""

import threading
from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F

from analysis import storage, words
from analysis.jobs.handlers import indexing as handler
from analysis.jobs.runner import run_next, run_pending
from analysis.models import Clip, Incident, Job, Track, TrackPack
from analysis.queue.scheduling import enqueue
from analysis.services import indexing
from ml.appearance import text_weights, weights
from tests.ml.yard import MIDDLE, PACE, parking, walking, yard
from tests.results import scored_clip
from tests.searching import NOON, add_tracks, entry, look, read_clip
from tests.stack import wait_until


@pytest.fixture(autouse=True)
def text_model():
    return text_weights.fetch()


def search(client, **query):
    answer = client.get("/api/v1/search/", query)
    assert answer.status_code == 200, answer.json()
    return answer.json()


def ids(client, **query):
    return [each["id"] for each in search(client, **query)["results"]]


def index():
    indexing.start_due()
    run_pending()


def dated_clip(camera, at, name="clip.mp4"):
    clip = scored_clip(camera, name=name)
    Clip.objects.filter(pk=clip.pk).update(given_at=at, recorded_at=at, width=200, height=100)
    return Clip.objects.get(pk=clip.pk)


def test_a_walker_in_three_files_is_one_result_that_words_find_and_a_reviewer_marks(tmp_path, camera, admin, reviewer):
    def part(number):
        video = yard(tmp_path / f"{number}.mp4", 2, walking(3 - 2 * number))
        return read_clip(camera, video, at=NOON + timedelta(seconds=2 * number))

    last, first = part(2), part(0)
    van = read_clip(camera, yard(tmp_path / "van.mp4", 4, parking(4)), purpose="normal")
    assert (search(admin)["indexing"], ids(admin)) == (3, [])
    index()
    middle = part(1)
    index()

    found = search(admin)
    walker, vehicle = found["results"]
    assert (found["indexing"], walker["label"], vehicle["label"]) == (0, "person", "vehicle")
    assert [each["clip"] for each in walker["parts"]] == [first.pk, middle.pk, last.pk]
    assert (vehicle["clip"], vehicle["started_at"], walker["started_at"][:19]) == (van.pk, None, "2024-03-05T12:00:00")
    seconds = walker["time"] + 2 * [first.pk, middle.pk, last.pk].index(walker["clip"])
    box = walker["box"]
    assert box["x"] < MIDDLE + PACE * (seconds - 3) < box["x"] + box["w"] and box["y"] < 160 < box["y"] + box["h"]
    assert admin.get(walker["picture"]).content.startswith(b"\xff\xd8")

    for asked, wanted in ("a white van", vehicle), ("A person in a RED shirt", walker):
        best = search(admin, q=asked)["results"][0]
        assert (best["passage"], best["fits"]) == (wanted["passage"], True)
    assert [each["fits"] for each in search(admin, q="an elephant")["results"]] == [False, False]

    for _ in range(2):
        marked = reviewer.post(f"/api/v1/tracks/{walker['id']}/mark/").json()
    [incident] = Incident.objects.all()
    assert (marked["incident"], marked["confirmed"], incident.segments.count()) == (incident.pk, True, 3)
    assert "normal footage" in reviewer.post(f"/api/v1/tracks/{vehicle['id']}/mark/").json()["error"]["message"]

    # A corrected time parts what no longer follows on.
    admin.patch(f"/api/v1/clips/{last.pk}/", {"recorded_at": "2024-03-06T12:00:00Z"})
    assert search(admin)["indexing"] == 1
    index()
    assert [len(each["parts"]) for each in search(admin, label="person")["results"]] == [1, 2]
    assert [each["clip"] for each in search(admin, after="2024-03-06")["results"]] == [last.pk]


@pytest.mark.parametrize("is_packed", [False, True])
def test_filters_combine_and_show_only_what_the_user_may_see(
    camera, other_camera, admin, viewer, is_packed, monkeypatch
):
    camera.time_zone = "Asia/Tokyo"
    camera.save()
    alike = (look(0) + 0.3 * look(9)) / np.hypot(1, 0.3)
    right = (1.5, 0.6, 1.8, 0.9)
    early, twin, car = add_tracks(
        dated_clip(camera, NOON),
        [entry(0), entry(1, start=10, box=right, vector=alike), entry(2, start=15, box=right, label="vehicle")],
    )
    [undated] = add_tracks(dated_clip(camera, None, "undated.mp4"), [entry(3, label=None)])
    [foreign] = add_tracks(dated_clip(other_camera, NOON + timedelta(hours=1)), [entry(0)])
    if is_packed:
        monkeypatch.setattr(handler, "MOST_LOOSE", 0)
        for each in camera, other_camera:
            enqueue(Job.Kind.INDEX, camera_id=each.pk)
        run_pending()
        assert not Track.objects.filter(pack=None).exists()

    assert ids(admin) == [foreign.pk, car.pk, twin.pk, early.pk, undated.pk]
    assert ids(viewer) == ids(admin, camera=camera.pk) == [car.pk, twin.pk, early.pk, undated.pk]
    assert (ids(viewer, label="vehicle"), ids(viewer, label="none")) == ([car.pk], [undated.pk])
    assert ids(viewer, area="0.7,0.5,0.3,0.5", label="person") == [twin.pk]
    assert ids(viewer, area="0.16,0.2,0.05,0.3") == []  # in a cell that it touched, but beside it
    assert ids(viewer, after="2024-03-05T21:00:05", before="2024-03-05T12:00:12Z") == [twin.pk]
    assert (search(viewer, before="2025-01-01")["undated"], search(viewer)["undated"]) == (1, 0)
    assert ids(admin, like=early.pk)[:2] == [foreign.pk, twin.pk]
    assert [each["fits"] for each in search(viewer, like=early.pk)["results"]] == [True, False, False]
    assert ids(viewer, like=early.pk, label="vehicle", q="a car") == [car.pk]

    first = search(viewer, limit=3)
    assert [each["id"] for each in viewer.get(first["next"]).json()["results"]] == [undated.pk]
    for query in {"camera": other_camera.pk}, {"like": foreign.pk}:
        assert viewer.get("/api/v1/search/", query).status_code == 404
    for query in {"area": "1,2"}, {"area": "0,0,nan,1"}, {"after": "Monday"}, {"q": "x" * 201}, {"label": "ufo"}:
        assert list(viewer.get("/api/v1/search/", query).json()["error"]["fields"]) == list(query)


def test_packs_forget_deleted_footage_and_are_made_again_when_lost(camera, admin, monkeypatch):
    monkeypatch.setattr(handler, "MOST_LOOSE", 0)
    monkeypatch.setattr(handler, "PACK_SIZE", 8)
    monkeypatch.setattr("analysis.selectors.search.CANDIDATES", (4, 100))
    old, new = dated_clip(camera, NOON), dated_clip(camera, NOON + timedelta(days=1), "new.mp4")
    kept = [track.pk for track in add_tracks(old, [entry(number, start=number) for number in range(3)])][::-1]
    add_tracks(new, [entry(number, start=number) for number in range(10)])
    enqueue(Job.Kind.INDEX, camera_id=camera.pk)
    run_pending()
    assert sorted(TrackPack.objects.values_list("count", flat=True)) == [5, 8]

    admin.delete(f"/api/v1/clips/{new.pk}/")
    assert Track.objects.count() == 3 and ids(admin, limit=2) == kept[:2]
    TrackPack.objects.update(made_at=F("made_at") - indexing.PAUSE)
    index()
    [pack] = TrackPack.objects.all()
    assert pack.count == 3

    storage.fetch(pack.key).write_bytes(b"damaged")
    assert ids(admin) == kept
    index()
    assert TrackPack.objects.get().key not in ("", pack.key) and ids(admin) == kept


def test_indexing_waits_for_other_work_and_passes_over_a_clip_that_cannot_be_read(tmp_path, camera, admin, monkeypatch):
    video = yard(tmp_path / "walker.mp4", 2, walking(1))
    good, lost = read_clip(camera, video), read_clip(camera, video)
    storage.remove_folder(lost.folder)
    indexing.start_due()
    urgent = enqueue(Job.Kind.MARKS, camera_id=camera.pk, clip_id=good.pk)
    run_next([Job.Queue.SCORING], "test")
    assert Job.objects.get(pk=urgent.pk).status == "done" and not Track.objects.exists()

    with monkeypatch.context() as without:
        without.setattr(weights, "find", lambda: None)
        run_pending()
    found = search(admin, area="0,0,1,1")
    assert [(each["clip"], each["label"]) for each in found["results"]] == [(good.pk, None)]
    assert (found["indexing"], found["without_appearance"], found["unreadable"]) == (0, 1, 1)
    assert ids(admin, q="a person") == []

    enqueue(Job.Kind.INDEX, camera_id=camera.pk)
    run_pending()
    assert [each["label"] for each in search(admin, q="a person")["results"]] == ["person"]


def test_the_text_model_is_fetched_on_first_use_and_its_lack_is_never_an_empty_answer(camera, admin, monkeypatch):
    [track] = add_tracks(dated_clip(camera, NOON), [entry()])
    may_end = threading.Event()

    def fetch(progress):
        progress("", 0.25)
        may_end.wait(60)
        raise OSError("no route")

    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(words, "_download", None)
    monkeypatch.setattr(text_weights, "find", lambda: None)
    monkeypatch.setattr(text_weights, "fetch", fetch)
    wait_until(lambda: search(admin)["words"]["progress"] == 0.25)
    waiting = search(admin, q="a dog")
    assert (waiting["results"], waiting["indexing"], ids(admin, label="person")) == ([], 1, [track.pk])

    may_end.set()
    wait_until(lambda: search(admin)["words"]["state"] == "missing")
    refused = admin.get("/api/v1/search/", {"q": "a dog"})
    assert refused.status_code == 409 and "no route" in refused.json()["error"]["message"]
    assert (ids(admin), search(admin)["indexing"]) == ([track.pk], 0)

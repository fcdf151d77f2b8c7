"""Search: how often it finds the right track, what indexing costs, and how fast it is with a million tracks.

python -m benchmarks.search [accuracy] [indexing] [million] [--footage ../shared]
"""

import argparse
import csv
import os
import time
import uuid
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a data folder that is thrown away
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from rest_framework.test import APIClient  # noqa: E402

from analysis.jobs.runner import run_pending  # noqa: E402
from analysis.models import Camera, Clip, Job, Track  # noqa: E402
from analysis.queue.scheduling import enqueue  # noqa: E402
from analysis.services import indexing  # noqa: E402
from ml.appearance import text_weights, weights  # noqa: E402
from ml.search import areas  # noqa: E402
from ml.search.entries import WIDTH, path_bytes, vector_bytes  # noqa: E402
from ml.tracking.geometry import areas as box_areas  # noqa: E402
from ml.tracking.geometry import overlaps  # noqa: E402
from tests.searching import JPEG, read_clip  # noqa: E402

QUERIES = Path(__file__).with_name("search_queries.csv")
REWORDINGS = QUERIES.with_name("search_rewordings.csv")  # other words for the same answers, and more that have none
FIELD = ("driveway", "lane", "platform", "lake", "highway", "avenue", "clouds", "shaky-road")
CAMERAS = {name: f"field/{name}/*/*.*" for name in FIELD} | {
    "tree": "field/tree/train/*",
    "room": "footage/unlabelled/room.mp4",
    "car park": "footage/unlabelled/car-park.mp4",
    "ped2": "footage/ped2/test/Test00[148].mp4",
}


def add_camera(name: str, footage: Path) -> dict[int, str]:
    """Gives each clip's path."""
    camera = Camera.objects.create(name=f"{name} {uuid.uuid4().hex[:4]}")
    paths = [path for path in sorted(footage.glob(CAMERAS[name])) if path.stem != "reversed"]
    return {read_clip(camera, path).pk: path.relative_to(footage).as_posix() for path in paths}


def index() -> float:
    began = time.process_time()
    indexing.start_due()
    run_pending()
    return time.process_time() - began


def accuracy(client: APIClient, footage: Path) -> None:
    clips = {pk: path for name in CAMERAS for pk, path in add_camera(name, footage).items()}
    index()
    print(f"{Track.objects.values('passage').distinct().count()} passages in {len(clips)} clips")
    answers = defaultdict(list)
    with QUERIES.open() as file:
        for row in csv.DictReader(file):
            answers[row["words"]] += [row] if row["clip"] else []
    ask(client, clips, answers)
    print("Reworded:")
    with REWORDINGS.open() as file:
        ask(client, clips, {row["words"]: answers.get(row["same_as"], []) for row in csv.DictReader(file)})


def ask(client: APIClient, clips: dict[int, str], answers: dict[str, list[dict[str, str]]]) -> None:
    def is_right(result: dict[str, Any], answer: dict[str, str]) -> bool:
        """It is in that clip at that time, and its box then lies on the answer's."""
        at = float(answer["time"])
        if clips[result["clip"]] != answer["clip"] or not result["start"] - 1 <= at <= result["end"] + 1:
            return False
        [part] = client.get(f"/api/v1/tracks/{result['id']}/").json()["parts"]
        step = min(part["path"], key=lambda step: abs(step["time"] - at))
        one, other = (
            np.cumsum([[float(box[name]) for name in pair] for pair in ("xy", "wh")], 0) for box in (step, answer)
        )
        return bool(overlaps(one.ravel(), other.ravel()) > 0.3 * min(box_areas(one.ravel()), box_areas(other.ravel())))

    counts: dict[str, list[bool]] = defaultdict(list)
    for words, rows in answers.items():
        best = client.get("/api/v1/search/", {"q": words, "limit": 3}).json()["results"]
        counts["Something fits, where it is there" if rows else "Something fits, where it is not"] += [
            any(each["fits"] for each in best)
        ]
        if not rows:
            continue
        camera = Clip.objects.get(pk=next(pk for pk, path in clips.items() if path == rows[0]["clip"])).camera_id
        own = client.get("/api/v1/search/", {"q": words, "limit": 3, "camera": camera}).json()["results"]
        for name, results in ("In the first three, of all cameras", best), ("In the first three, of its camera", own):
            counts[name].append(any(is_right(each, row) for each in results for row in rows))
            if not counts[name][-1]:
                print(f"  {name}: missed “{words}”", [(clips[each["clip"]], each["time"]) for each in results])
    for name, found in counts.items():
        print(f"{name}: {sum(found)} of {len(found)}")


def indexing_cost(_client: APIClient, footage: Path) -> None:
    add_camera("car park", footage)
    index()  # loading the code and the model is start-up
    clips = Clip.objects.filter(pk__in=add_camera("driveway", footage))
    hours = sum(clip.duration or 0 for clip in clips) / 3600
    seconds, tracks = index(), Track.objects.filter(clip__in=clips)
    size = sum(len(track.picture) + len(track.vector) + len(track.path) for track in tracks)
    hourly = np.array([seconds, len(tracks), size / 1e6]) / hours
    print("An hour of the driveway: {:.0f} CPU s, {:.0f} tracks, {:.1f} MB".format(*hourly))


def million(client: APIClient, _footage: Path, count: int = 10**6, each_clip: int = 20) -> None:
    """Made-up tracks on ten cameras, with tiny pictures. Every search has new words, which are never cached."""
    random, origin = np.random.default_rng(0), datetime(2024, 1, 1, tzinfo=UTC)
    cameras = Camera.objects.bulk_create(Camera(name=f"Camera {number}") for number in range(10))
    facts = {"status": "done", "search_state": "ready", "width": 1280, "height": 720, "duration": 60, "size": 1}
    clips = Clip.objects.bulk_create(
        Clip(camera=cameras[row % 10], sha256=f"{row}", recorded_at=origin + timedelta(minutes=row // 10), **facts)
        for row in range(count // each_clip)
    )
    vectors = random.normal(size=WIDTH) + random.normal(size=(50_021, 64)) @ random.normal(size=(64, WIDTH)) / 12
    stored = [vector_bytes(each / np.linalg.norm(each)) for each in vectors]
    paths = [
        np.array([(t, x + t / 20, y, x + t / 20 + 0.08, y + 0.2) for t in range(8)]) for x, y in random.random((997, 2))
    ]
    shapes = [(path_bytes(path), areas.cells_of(areas.swept(path, 16 / 9))) for path in paths]
    labels = random.choice(["person", "vehicle", "animal"], 1009, p=[0.7, 0.299, 0.001]).tolist()

    def row_of(row: int) -> tuple[Any, ...]:
        clip, start = clips[row // each_clip], row % each_clip * 2.5
        at = clip.recorded_at.timestamp() + start
        times = start, start + 7, start, at, at + 7
        look = labels[row % 1009] if row % 5003 else "animal", 1, *shapes[row % 997], stored[row % 50_021], JPEG[:99]
        return clip.camera_id, clip.pk, f"{row:032x}", 0, *times, *look

    columns = "camera_id clip_id passage number start end time started ended label clarity path cells vector picture"
    names = ", ".join(f'"{name}"' for name in columns.split())
    rows = map(row_of, range(count))
    while batch := list(islice(rows, 50_000)):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(f"INSERT INTO analysis_track ({names}) VALUES ({', '.join(['%s'] * 15)})", batch)
    for camera in cameras:
        enqueue(Job.Kind.INDEX, camera_id=camera.pk)
    run_pending()

    day = {"after": "2024-01-02T00:00", "before": "2024-01-03T00:00"}
    searches: dict[str, dict[str, Any]] = {
        "Words": {"q": "a van"},
        "Words, a label, an area and a day": {"q": "a man", "label": "person", "area": "0.2,0.2,0.1,0.1", **day},
        "Words and an example": {"q": "a dog", "like": 5},
        "More like this": {"like": 5},
        "A rare label": {"label": "animal"},
        "An area": {"area": "0.2,0.2,0.1,0.1"},
        "The latest": {},
    }
    for name, query in searches.items():
        clock, cpu = [], []
        for number in range(7):
            began = time.perf_counter(), time.process_time()
            answer = client.get("/api/v1/search/", query | ({"q": f"{query['q']} {number}"} if "q" in query else {}))
            clock.append(time.perf_counter() - began[0])
            cpu.append(time.process_time() - began[1])
            assert len(answer.json()["results"]) == 48
        milliseconds = 1000 * np.median(clock), 1000 * max(clock), 1000 * np.median(cpu)
        print("{}: median {:.0f} ms, longest {:.0f}; CPU {:.0f}".format(name, *milliseconds))


def main() -> None:
    parts = {"accuracy": accuracy, "indexing": indexing_cost, "million": million}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--footage", type=Path, default=Path("../shared"), help="holds field/ and footage/")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    weights.fetch()
    text_weights.fetch()
    for name in options.parts or parts:
        call_command("migrate", verbosity=0)
        Camera.objects.all().delete()
        client = APIClient(SERVER_NAME="localhost")
        client.force_authenticate(User.objects.get_or_create(username="admin", is_superuser=True)[0])
        parts[name](client, options.footage)


if __name__ == "__main__":
    main()

"""What a recorder's short files cost beyond their frames, and whether they give the scores of the uncut clip.

The clip is cut into files with dated names, which go shuffled through `score` and through the dashboard's jobs.
Times are CPU time, start-up excluded, less that of the same frames in one file.

python -m benchmarks.recordings NORMAL_FOLDER CLIP [--seconds 3] [--times 8] [--model FILE]
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from ml.batch.jobs import score_recordings
from ml.batch.recordings import recordings_among
from ml.runtime.progress import quiet
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.settings import Tuning
from ml.video.reader import open_video
from tests.clips import encode, looped
from tests.stack import Site, wait_until

FIRST = datetime(2025, 6, 20, 10, tzinfo=UTC)
Outcome = tuple[np.ndarray, int]  # the scores, and the number of incidents


def cut(clip: Path, seconds: float, times: int, folder: Path) -> None:
    """Writes `cut/`, the same files hours apart as `apart/`, and their very packets as `uncut.mp4`."""
    with open_video(clip) as video:
        rate, pictures, parts = Fraction(1 / video.source.step).limit_denominator(1001), [], list[Path]()
        for frame in video:
            pictures.append(frame.bgr())
            if len(pictures) == round(seconds * rate):
                parts.append(encode(folder / f"{len(parts)}.mp4", pictures, rate=rate, options={"g": "999"}))
                pictures = []
    length = float(round(seconds * rate) / rate)
    for name, step in ("cut", length), ("apart", 600):
        (folder / name).mkdir()
        for number, part in enumerate(parts * times):
            start = FIRST + timedelta(seconds=number * step)
            with av.open(part) as source, av.open(folder / name / f"gate_{start:%Y%m%d_%H%M%S}.mp4", "w") as copy:
                copy.metadata["comment"] = str(number)  # so that no two are the same file
                stream = copy.add_stream_from_template(source.streams.video[0])
                for packet in (packet for packet in source.demux(video=0) if packet.size):
                    packet.stream = stream
                    copy.mux(packet)
    looped(parts, length * len(parts) * times - 0.01, folder / "uncut.mp4")


def outcome_of(documents: Sequence[dict]) -> Outcome:
    incidents = {segment["incident"] for document in documents for segment in document["segments"]}
    return np.concatenate([document["scores"] for document in documents]), len(incidents)


def by_score(files: list[Path], model: Path, spent: Counter[str]) -> Outcome:
    with TemporaryDirectory() as folder:
        outs, began = {file: Path(folder, f"{file.stem}.json") for file in files}, time.process_time()
        recordings = recordings_among(files, UTC, quiet)
        list(score_recordings(recordings, outs, model, DEFAULT_SCORER, Tuning(), lambda _: None, 1))
        spent["score"] += time.process_time() - began
        return outcome_of([json.loads(outs[file].read_text()) for file in sorted(files)])


def work_off(spent: Counter[str]) -> None:
    """As a worker does, but for the message that wakes it."""
    from django.db.models import F

    from analysis.models import Job
    from analysis.tasks import work

    while (
        queue := Job.objects.filter(status=Job.Status.QUEUED).values_list("queue", flat=True).order_by("queue").first()
    ):
        Job.objects.filter(status=Job.Status.QUEUED).update(not_before=F("created_at"))
        began, now = time.process_time(), datetime.now(UTC)
        work(queue)
        took = time.process_time() - began
        spent[Job.objects.filter(started_at__gte=now).values_list("kind", flat=True)[0]] += took


def by_dashboard(files: list[Path], model: Path, spent: Counter[str], *, one_by_one: bool = False) -> Outcome:
    from analysis import storage
    from analysis.models import Camera, Clip, Incident
    from analysis.selectors.results import load_result
    from analysis.services.clips import add_clip
    from analysis.storage.temporary import link_or_copy

    camera = Camera.objects.create(name=str(Camera.objects.count()))
    camera.clips.create(purpose=Clip.Purpose.NORMAL, status=Clip.Status.DONE, size=1)  # so that it trains no more
    with storage.scratch() as scratch:
        if not storage.exists("model"):
            storage.put(link_or_copy(model, scratch / "model"), "model")
        facts = {"scorer": DEFAULT_SCORER, "key": "model", "summary": Model.load(model).summary(), "comparison": {}}
        camera.model = camera.versions.create(number=1, **facts)
        camera.save()
        for file in sorted(files) if one_by_one else files:
            source = link_or_copy(file, scratch / "file")
            add_clip(camera=camera, source=source, name=file.name, purpose=Clip.Purpose.REVIEW, user=None)
            if one_by_one:
                work_off(spent)
    work_off(spent)
    keys = camera.clips.filter(Clip.SCORED).order_by("name").values_list("result_key", flat=True)
    return np.concatenate([load_result(key).scores for key in keys]), Incident.objects.filter(camera=camera).count()


def compare(title: str, way: Callable[..., Outcome], folder: Path, model: Path, name: str, **options: bool) -> None:
    files = sorted((folder / name).iterdir())
    random.Random(0).shuffle(files)
    whole: Counter[str] = Counter()
    parts: Counter[str] = Counter()
    expected, incidents = way([folder / "uncut.mp4"], model, whole)
    scores, found = way(files, model, parts, **options)
    parts.subtract(whole)
    kinds = ", ".join(f"{kind} {seconds / len(files) * 1000:.0f}" for kind, seconds in parts.most_common())
    same = f"; {found} incidents for {incidents}, scores within {abs(scores - expected).max():.0e}" * (name == "cut")
    print(f"{parts.total() / len(files) * 1000:5.0f} CPU ms a file  {title} ({kinds}){same}")


def measure(folder: Path, model: Path) -> None:
    """Runs inside the site."""
    from django.conf import settings

    from webapp.health import broker_answers
    from webapp.supervisor import plan
    from webapp.supervisor.processes import Supervisor

    with closing(Supervisor(settings.DATA_DIR)) as supervisor:
        supervisor.add(plan.broker())
        wait_until(broker_answers)
        by_dashboard(sorted((folder / "cut").iterdir())[:3], model, Counter())  # loads everything
        by_score(sorted((folder / "cut").iterdir())[:3], model, Counter())
        compare("score", by_score, folder, model, "cut")
        compare("dashboard, a shuffled drop", by_dashboard, folder, model, "cut")
        compare("dashboard, one by one", by_dashboard, folder, model, "cut", one_by_one=True)
        compare("dashboard, files that do not follow on", by_dashboard, folder, model, "apart")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("normal", type=Path)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--times", type=int, default=8, help="how often the clip is played")
    parser.add_argument("--model", type=Path, help="where to keep the model between runs")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        site, model = Site(Path(folder, "data")), (arguments.model or Path(folder, "model")).resolve()
        if not model.exists():
            site.manage("train", arguments.normal, "--out", model)
        cut(arguments.clip, arguments.seconds, arguments.times, Path(folder))
        site.manage("token", "admin")  # makes the database
        print(site.shell(f"from benchmarks.recordings import *; measure(Path({folder!r}), Path({str(model)!r}))"))


if __name__ == "__main__":
    main()

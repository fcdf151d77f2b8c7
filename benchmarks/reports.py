"""What evidence, a summary and the demo cost: python -m benchmarks.reports {evidence,summary,demo}

The demo goes by the clock, so it needs an idle machine, and the appearance model already downloaded.
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ml import demo
from ml.video.writing import write_mp4
from tests.stack import Site, Stack, wait_until

FILE_SECONDS, RATE = 4, 15

EVIDENCE = """
import json, resource, time
from datetime import timedelta
from pathlib import Path
from django.contrib.auth.models import User
from analysis.evidence.requests import request_evidence
from analysis.jobs.runner import run_pending
from analysis.models import Camera, Clip
from tests.footage import SATURDAY, dated_clip

camera, user = Camera.objects.create(name="Gate"), User.objects.create(username="ann")
for number in range({files}):
    with Path({video!r}).open("ab") as file:
        file.write(b"\\0\\0\\0\\x08free")  # so that no two are the same file
    clip = dated_clip(camera, number * {seconds}, {seconds}, video=Path({video!r}), rate={rate}, size={size})
    Clip.objects.filter(pk=clip.pk).update(playback="ready", playback_key=clip.original_key)
for files, for_sharing in (({files} // 10, False), ({files}, False), ({files} // 10, True)):
    before = SATURDAY + timedelta(seconds=files * {seconds})
    evidence = request_evidence(camera=camera, user=user, for_sharing=for_sharing, after=SATURDAY, before=before)
    began = time.process_time()
    run_pending()
    evidence.refresh_from_db()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(json.dumps([files * {seconds}, for_sharing, time.process_time() - began, peak, evidence.size]))
"""

SUMMARY = """
import time
from datetime import timedelta
from django.contrib.auth.models import User
from django.test import Client
from analysis.models import Camera, Clip, Incident
from tests.footage import SATURDAY

camera = Camera.objects.create(name="Gate")
starts = [SATURDAY - timedelta(minutes=number) for number in range({clips})]
facts = dict(camera=camera, status="done", size=1, duration=60, footage_seconds=60, movement=9)
Clip.objects.bulk_create(Clip(sha256=str(at), recorded_at=at, **facts) for at in starts)
Incident.objects.bulk_create(
    Incident(camera=camera, started_at=at, ended_at=at + timedelta(seconds=3), kind="speed") for at in starts[::6]
)
client = Client(HTTP_HOST="localhost")
client.force_login(User.objects.create(username="ann", is_superuser=True))
for hours in (62, 30 * 24):
    query = dict(after=(SATURDAY - timedelta(hours=hours)).isoformat(), before=SATURDAY.isoformat())
    spent = []
    for _ in range(5):
        began = time.process_time()
        assert client.get("/summary/", query).status_code == 200
        spent.append(time.process_time() - began)
    print(hours, *spent)
"""


def evidence(folder: Path, site: Site) -> None:
    size = (1280, 720)
    video = write_mp4(folder / "clip.mp4", demo.walkway(FILE_SECONDS, size=size), size, RATE)
    code = EVIDENCE.format(files=30, seconds=FILE_SECONDS, rate=RATE, size=size, video=str(video))
    for seconds, for_sharing, cpu, peak, zipped in map(json.loads, site.shell(code).splitlines()):
        what = f"{'A blurred copy' if for_sharing else 'Evidence'} of {seconds} s of 720p at {RATE} frames/s"
        print(f"{what}: {cpu:.1f} CPU s, {zipped / 1e6:.1f} MB; the process's peak so far {peak:.0f} MB")


def summary(folder: Path, site: Site) -> None:
    for hours, *spent in map(str.split, site.shell(SUMMARY.format(clips=50_000)).splitlines()):
        print(
            f"The summary page of {hours} hours, among 50,000 clips: {statistics.median(map(float, spent)):.2f} CPU s"
        )


def time_demo(folder: Path) -> None:
    with Stack(folder / "data", WORKERS="") as site:
        api = site.api
        began, camera = time.monotonic(), api.post("demo/").raise_for_status().json()["id"]
        steps = {
            "a timeline": lambda: any(clip["recorded_at"] for clip in site.get("clips/")["results"]),
            "a named incident": lambda: any(each["label"] for each in site.get("incidents/")["results"]),
            "a search that finds the van": lambda: any(
                each["label"] == "vehicle"
                for each in site.get("search/", label="vehicle", camera=camera)["results"][:3]
            ),
        }
        for what, is_there in steps.items():
            wait_until(is_there, timeout=280, what=what, pause=1)
            print(f"From the button to {what}: {time.monotonic() - began:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["evidence", "summary", "demo"])
    what = parser.parse_args().what
    with TemporaryDirectory() as name:
        folder = Path(name)
        if what == "demo":
            return time_demo(folder)
        site = Site(folder / "data")
        site.data.mkdir()
        site.manage("migrate")
        return {"evidence": evidence, "summary": summary}[what](folder, site)


if __name__ == "__main__":
    main()

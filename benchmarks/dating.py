"""What recording times cost on a camera with 50,000 one-minute clips, each with a segment.

Every header is an hour off its name, which is the dearest case: each clip must be weighed against its neighbours.

python -m benchmarks.dating
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.seeding import give_incidents
from tests.stack import Site

FIRST = datetime(2025, 6, 1, tzinfo=UTC)
ARRIVALS = 200


@contextmanager
def timed(what: str, times: int = 1) -> Iterator[None]:
    began = time.process_time()
    yield
    print(f"{(time.process_time() - began) / times * 1000:8.1f} CPU ms  {what}")


def measure(count: int) -> None:
    """Runs inside the site."""
    from django.contrib.auth.models import User
    from django.db import transaction
    from django.test import Client

    from analysis.jobs.runner import run_next
    from analysis.models import Camera, Clip, Job, Segment
    from analysis.queue.scheduling import enqueue
    from analysis.services import times

    camera = Camera.objects.create(name="Gate")

    def clip(minute: int) -> Clip:
        start = FIRST + timedelta(minutes=minute)
        name, header = f"ch01_{start:%Y%m%d_%H%M%S}.mp4", (start + timedelta(hours=1)).isoformat()
        facts = {"sha256": str(minute), "size": 1, "duration": 60, "status": Clip.Status.DONE}
        return Clip(camera=camera, name=name, path=name, header_time=header, **facts)

    numbers = dict.fromkeys(
        ("first_frame", "last_frame", "start", "end", "length", "peak", "peak_frame", "peak_time"), 1
    )
    made = Clip.objects.bulk_create(map(clip, range(count)))
    Segment.objects.bulk_create(Segment(clip=each, camera=camera, **numbers) for each in made)
    give_incidents()
    for what in "dating every clip and segment, as after a change of zone", "finding that nothing has changed":
        enqueue(Job.Kind.DATE, camera_id=camera.pk)
        with timed(what):
            run_next([Job.Queue.MEDIA], "benchmark")
    arriving = Clip.objects.bulk_create(map(clip, range(count, count + ARRIVALS)))
    with timed("dating a clip that arrives", ARRIVALS):
        for each in arriving:
            with transaction.atomic():
                times.date_clip(each, camera)
    print(f"{Job.objects.filter(status=Job.Status.QUEUED).count():8} jobs queued by {ARRIVALS} arrivals")
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(User.objects.get())
    day = "camera=1&recorded_after=2025-06-20T00:00&recorded_before=2025-06-21T00:00&ordering=-recorded_at"
    lists = (f"clips/?{day}", f"segments/?{day}", "segments/?ordering=-recorded_at", "segments/count/?undated=true")
    for address in "/cameras/1/", "/cameras/1/?show=undated", *(f"/api/v1/{each}" for each in lists):
        assert client.get(address).status_code == 200
        with timed(address, 5):
            for _ in range(5):
                client.get(address)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=50_000)
    with TemporaryDirectory() as folder:
        site = Site(Path(folder, "data"))
        site.manage("token", "admin")  # makes the database
        print(site.shell(f"from benchmarks.dating import measure; measure({parser.parse_args().clips})"))


if __name__ == "__main__":
    main()

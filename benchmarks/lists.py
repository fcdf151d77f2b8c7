"""How fast pages and REST lists answer with 10,000 clips and 200,000 incidents.

python -m benchmarks.lists
"""

import argparse
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from benchmarks.seeding import give_incidents
from benchmarks.startup import workers_reported
from tests.stack import Stack

CAMERAS = 10
SEGMENTS_A_CLIP = 20


def seed(clips: int) -> None:
    """Runs inside the site. Half of everything is on the first camera; a fifth is judged and a tenth quieted."""
    from django.db import transaction
    from django.utils import timezone

    from analysis.models import Camera, Clip, Segment

    rng, now = np.random.default_rng(0), timezone.now()
    signature = {"version": 2, "tracks": [["speed", *(round(rng.random(), 3) for _ in range(8)), "person", "A" * 172]]}
    with transaction.atomic():
        cameras = Camera.objects.bulk_create(Camera(name=f"Camera {number}") for number in range(CAMERAS))
        rows = Clip.objects.bulk_create(
            Clip(
                camera=cameras[number % 2 and int(rng.integers(1, CAMERAS))],
                name=f"export-{number}.mp4",
                sha256=f"{number:064x}",
                size=10**8,
                footage_seconds=600,
                poster_key=f"clips/{number}/poster.jpg",
                recorded_at=now - timedelta(hours=clips - number),
                **{"status": "done", "width": 1920, "height": 1080, "frames": 18000, "duration": 600, "revision": 1},
            )
            for number in range(clips)
        )
        for clip in rows:
            segments = []
            for index in range(SEGMENTS_A_CLIP):
                start, length, fate = index * 30, rng.uniform(1, 20), rng.random()
                verdict = "false_alarm" if fate < 0.19 else "confirmed" if fate < 0.2 else ""
                segments.append(
                    Segment(
                        clip=clip,
                        camera_id=clip.camera_id,
                        **{"first_frame": start * 30, "last_frame": int((start + length) * 30), "alarm_index": index},
                        **{"start": start, "end": start + length, "length": length},
                        **{"peak": rng.uniform(0.5, 1), "peak_frame": start * 30, "peak_time": start},
                        **{"verdict": verdict, "verdict_at": now if verdict else None},
                        recorded_at=clip.moment_at(start),
                        reason="2.6× the usual speed here",
                        kind=rng.choice(["speed", "direction", "crowd"], p=[0.8, 0.19, 0.01]),
                        group=clip.camera_id * 1000 + int(rng.geometric(0.05)),
                        quieted_by_id=1 if fate > 0.9 and clip is not rows[0] else None,
                        signature=signature,
                    )
                )
            Segment.objects.bulk_create(segments)
    give_incidents()


def addresses() -> list[str]:
    queue = "/api/v1/incidents/?verdict=none"
    orders = ("-urgency", "-started_at", "-length", "-peak", "camera", "kind")
    after, before = (date.today() - timedelta(days=ago) for ago in (200, 198))
    return [
        *("/", "/queue/", "/cameras/1/", "/clips/5/"),
        *("/api/v1/cameras/", "/api/v1/clips/", "/api/v1/clips/?camera=1&status=done", "/api/v1/clips/?ordering=name"),
        *("/api/v1/segments/", "/api/v1/segments/?clip=5", "/api/v1/segments/?ordering=verdict"),
        *("/api/v1/segments/?verdict=none&ordering=-peak", "/api/v1/incidents/?clip=5"),
        f"/api/v1/incidents/?camera=1&after={after}&before={before}",
        *(f"{queue}&ordering={order}" for order in orders),
        *(f"{queue}&camera=1&ordering={order}" for order in orders[:3]),
        f"{queue}&kind=crowd&min_length=19&ordering=-peak",
        f"{queue}&group=1003&ordering=-peak",
        "/api/v1/incidents/?verdict=confirmed&ordering=-peak",
        "/api/v1/incidents/?quieted=true&ordering=-peak",
        "/api/v1/incidents/count/?verdict=none",
        "/api/v1/incidents/count/?verdict=none&kind=speed&min_peak=0.7",
        "/api/v1/cameras/1/trend/",
    ]


def milliseconds(client: httpx.Client, address: str, times: int) -> list[float]:
    """A list is paged through, so that deep cursors count too."""
    taken, following = [], address
    for _ in range(times + 1):
        began = time.perf_counter()
        answer = client.get(following).raise_for_status()
        taken.append((time.perf_counter() - began) * 1000)
        following = (address.startswith("/api") and answer.json().get("next")) or address
    return taken[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=10_000)
    parser.add_argument("--times", type=int, default=40, help="requests to each address")
    parser.add_argument("--data", type=Path, help="keep the database here, for the next run")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        stack = Stack(options.data or Path(folder, "data"), WORKERS="quick")
        is_new = not stack.data.exists()
        stack.manage("token", "admin")  # makes the database
        if is_new:
            stack.shell(f"from benchmarks.lists import seed; seed({options.clips})")
        with stack:
            member = stack.make_user("member", dict.fromkeys(range(1, CAMERAS), "reviewer"))
            stack.wait_until(lambda: workers_reported(stack))
            clients = [
                httpx.Client(base_url=stack.url, cookies=account.cookies(), trust_env=False)
                for account in (stack.admin, member)
            ]
            print(f"p95 in ms: {'admin':>6} {'member':>6}")
            for address in addresses():
                admin, member_of_most = (
                    np.percentile(milliseconds(each, address, options.times), 95) for each in clients
                )
                print(f"{'':10} {admin:6.0f} {member_of_most:6.0f}  {address}", flush=True)


if __name__ == "__main__":
    main()

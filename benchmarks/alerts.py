"""How fast alerts go out beside a stalled destination, and how fast the admins' pages answer with long logs.

python -m benchmarks.alerts
"""

import argparse
import time
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from tests.receivers import receiving
from tests.stack import Stack

PAGES = ("/audit/", "/audit/?action=role", "/alerts/", "/alerts/log/", "/status/", "/metrics", "/api/v1/deliveries/")


def seed(rows: int, segments: int) -> None:
    """Runs inside the site."""
    from django.utils import timezone

    from analysis.models import AuditEvent, Camera, Delivery, Destination, Job
    from tests.results import scored_clip

    camera, destination, now = Camera.objects.get(), Destination.objects.earliest("pk"), timezone.now()
    clip = scored_clip(camera, *[(10 * number, 10 * number + 5) for number in range(segments)], frames=10 * segments)
    AuditEvent.objects.bulk_create(
        AuditEvent(action="clip.deleted", target="a.mp4", camera=camera) for _ in range(rows)
    )
    sent = {"event": "clip.finished", "status": "delivered", "attempted_at": now, "payload": {"data": "x" * 600}}
    Delivery.objects.bulk_create(Delivery(destination=destination, **sent) for _ in range(rows))
    done = {"kind": "process", "queue": "scoring", "status": "done", "camera": camera, "clip": clip}
    ends = (now - timedelta(days=6) * number / rows for number in range(0, rows, 5))
    Job.objects.bulk_create(Job(started_at=end - timedelta(seconds=9), finished_at=end, **done) for end in ends)


def measure(site: Stack, rows: int, segments: int) -> None:
    site.make_camera("Gate")
    with receiving() as receiver:
        for path in ("slow", "quick"):
            hook = {"name": path, "url": f"{receiver.url}/{path}", "events": ["verdict.changed"]}
            site.api.post("destinations/", json=hook).raise_for_status()
        site.shell(f"from benchmarks.alerts import seed; seed({rows}, {segments})")
        judged = [{"id": each["id"]} for each in site.get("segments/", limit=segments)["results"]]
        started = time.monotonic()
        site.api.post("segments/verdicts/", json={"verdict": "confirmed", "segments": judged}).raise_for_status()
        print(f"{len(judged)} verdicts at once, for two webhooks: {time.monotonic() - started:.2f} s")
        site.wait_until(lambda: sum(each.path == "/quick" for each in receiver.received) == len(judged))
        print(f"All delivered to one, while the other stalls: {time.monotonic() - started:.1f} s")

        print(f"With {rows:,} audit events, as many deliveries and {rows // 5:,} jobs, median of 7:")
        with httpx.Client(base_url=site.url, cookies=site.admin.cookies(), timeout=60, trust_env=False) as browser:
            for page in PAGES:
                seconds = median(browser.get(page).raise_for_status().elapsed.total_seconds() for _ in range(7))
                print(f"  {page:24}{1000 * seconds:5.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--segments", type=int, default=500, help="at most 500")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, Stack(Path(folder) / "data", WORKERS="quick") as site:
        measure(site, options.rows, options.segments)


if __name__ == "__main__":
    main()

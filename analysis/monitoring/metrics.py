"""Prometheus metrics. They name only the cameras that the scraper may see, so a user with no role learns of none."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

from django.db.models import Count, QuerySet
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from analysis.access import Visitor, visible
from analysis.models import Clip, Delivery, Job, Source
from analysis.monitoring.status import recent_jobs, site_status
from analysis.selectors import room

QUEUE_GAUGES = {
    "queue_depth": ("waiting", "Jobs that wait."),
    "queue_age_seconds": ("oldest_seconds", "How long the oldest job has waited."),
    "queue_running": ("running", "Jobs that run."),
    "queue_workers": ("workers", "Live workers that serve the queue."),
}


def exposition(user: Visitor) -> bytes:
    return generate_latest(SiteCollector()) + generate_latest(SourceCollector(user))


class SiteCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = site_status()
        for name, (field, about) in QUEUE_GAUGES.items():
            yield _gauge(name, about, ["queue"], {(queue.name,): getattr(queue, field) for queue in status.queues})
        speed = {(): status.frames_per_second or 0}
        yield _gauge("frames_per_second", "Speed of one busy worker, over the last hour's clips.", [], speed)
        for name, ending in (("jobs_done", Job.Status.DONE), ("jobs_failed", Job.Status.FAILED)):
            ended = recent_jobs().filter(status=ending)
            yield _counts(f"{name}_last_hour", f"Jobs {ending} in the last hour.", ended, kind=Job.Kind.values)
        yield _counts("clips", "Clips stored.", Clip.objects.all(), status=Clip.Status.values)
        yield _counts("deliveries", "Alerts in the log.", Delivery.objects.all(), status=Delivery.Status.values)


class SourceCollector(Collector):
    def __init__(self, user: Visitor) -> None:
        self.user = user

    def collect(self) -> Iterator[GaugeMetricFamily]:
        sources = visible(self.user, Source.objects.select_related("camera").order_by("pk"))
        used, now = room.used(), timezone.now()
        limits = room.limits(used)
        gauges: dict[tuple[str, str], Callable[[Source], float]] = {
            ("silent", "1 if it has stopped, frozen or been covered."): lambda each: each.status != Source.Status.LIVE,
            ("unheard_seconds", "Since it last sent."): lambda each: (
                now - (each.heard_at or each.set_at)
            ).total_seconds(),
            ("lag_seconds", "How far a stream's scoring is behind, if over 3 s."): lambda each: each.lag,
            ("footage_bytes", "Kept from its source."): lambda each: used.get(each.pk, 0),
            ("footage_limit_bytes", "The most that is kept."): lambda each: limits.get(each.pk, 0),
        }
        for (name, about), value in gauges.items():
            values = {(str(each.pk), each.camera.name): float(value(each)) for each in sources}
            yield _gauge(f"camera_{name}", about, ["camera", "name"], values)


def _counts(name: str, about: str, rows: QuerySet[Any], **labels: list[str]) -> GaugeMetricFamily:
    """Zeros too, since an alerting rule cannot compare a series that is missing."""
    found = {tuple(values): count for *values, count in rows.values_list(*labels).annotate(Count("pk"))}
    return _gauge(name, about, list(labels), dict.fromkeys(product(*labels.values()), 0) | found)


def _gauge(name: str, about: str, labels: list[str], values: Mapping[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"oddframe_{name}", about, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge

"""Prometheus metrics. They name no camera, clip or person, so a user with no role at all may scrape them."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from django.db.models import Count, QuerySet
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from analysis.models import Clip, Delivery, Job
from analysis.monitoring.status import recent_jobs, site_status

QUEUE_GAUGES = {
    "queue_depth": ("waiting", "Jobs that wait."),
    "queue_age_seconds": ("oldest_seconds", "How long the oldest job has waited."),
    "queue_running": ("running", "Jobs that run."),
    "queue_workers": ("workers", "Live workers that serve the queue."),
}


def exposition() -> bytes:
    return generate_latest(SiteCollector())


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


def _counts(name: str, about: str, rows: QuerySet[Any], **labels: list[str]) -> GaugeMetricFamily:
    """Zeros too, since an alerting rule cannot compare a series that is missing."""
    found = {tuple(values): count for *values, count in rows.values_list(*labels).annotate(Count("pk"))}
    return _gauge(name, about, list(labels), dict.fromkeys(product(*labels.values()), 0) | found)


def _gauge(name: str, about: str, labels: list[str], values: Mapping[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"oddframe_{name}", about, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge

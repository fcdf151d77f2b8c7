from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from analysis.models import Job, Worker
from tests.results import scored_clip


@pytest.fixture
def busy_site(camera):
    now, minute = timezone.now(), timedelta(minutes=1)
    clip = scored_clip(camera, frames=6000)
    Worker.objects.create(name="a:1", queues=["scoring"], device="CPU", seen_at=now)
    Worker.objects.create(name="b:2", queues=["scoring", "training"], seen_at=now - minute)
    jobs = [
        {"status": "queued"},
        {"status": "queued"},
        {"status": "running", "worker": "a:1"},
        {"status": "done", "started_at": now - minute, "finished_at": now},
        {"status": "failed", "finished_at": now, "error": "It is <no> video."},
        {"status": "failed", "finished_at": now - 61 * minute},
    ]
    for number, facts in enumerate(jobs):
        Job.objects.create(kind="process", queue="scoring", camera=camera, clip=clip, subject=number, **facts)
    Job.objects.filter(subject=1).update(created_at=now - 5 * minute)


def test_metrics_tell_of_queues_speed_and_failures_and_name_nothing(busy_site, outsider):
    text = outsider.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    value = {(sample.name.removeprefix("oddframe_"), *sample.labels.values()): sample.value for sample in samples}
    assert (value["queue_depth", "scoring"], value["queue_depth", "media"], value["queue_running", "scoring"]) == (
        2,
        0,
        1,
    )
    assert 300 <= value["queue_age_seconds", "scoring"] < 400
    assert (value["queue_workers", "scoring"], value["queue_workers", "training"]) == (1, 0)
    assert value[("frames_per_second",)] == 100
    assert (value["jobs_failed_last_hour", "process"], value["jobs_failed_last_hour", "train"]) == (1, 0)
    assert "Gate" not in text


def test_the_status_shows_devices_silent_workers_and_unserved_queues(busy_site, admin, client):
    busy, silent = admin.get("/api/v1/status/").json()["workers"]
    assert (busy["device"], busy["alive"], busy["job"]["status"]) == ("CPU", True, "running")
    assert (silent["alive"], silent["job"]) == (False, None)
    client.force_login(admin.user)
    page = client.get("/status/?status=failed").text
    assert "No worker serves training" in page
    assert "It is &lt;no&gt; video." in page
    assert (page.count("/retry/"), page.count("/cancel/")) == (2, 0)

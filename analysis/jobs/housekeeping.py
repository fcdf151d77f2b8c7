"""Clearing away what has outlived its use."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db.models import Max
from django.utils import timezone

from analysis.alerts import outbox
from analysis.evidence import requests as evidence
from analysis.models import Job, Worker
from analysis.services import activity, piles, retention, trash
from analysis.uploads.cleanup import clear_abandoned

KEEP_JOBS = timedelta(days=7)
KEEP_SILENT_WORKERS = timedelta(hours=1)


def tidy() -> None:
    now = timezone.now()
    trash.empty()
    clear_abandoned()
    outbox.prune()
    evidence.remove_expired()
    retention.remove_expired_clips()
    piles.drop_old_excerpts()
    activity.measure_old_clips()
    # A camera's last training tells why it has no model, however long ago that was.
    last_trainings = Job.objects.filter(kind=Job.Kind.TRAIN).values("camera").annotate(last=Max("pk")).values("last")
    Job.objects.filter(finished_at__lt=now - KEEP_JOBS, resume_at=None).exclude(pk__in=last_trainings).delete()
    Worker.objects.filter(seen_at__lt=now - KEEP_SILENT_WORKERS).delete()
    Session.objects.filter(expire_date__lt=now).delete()

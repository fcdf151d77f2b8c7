import gc
import os
import socket
import tempfile
import warnings
from argparse import ArgumentParser
from datetime import timedelta
from importlib import import_module
from typing import Any

import cv2
from celery.exceptions import SecurityWarning
from celery.signals import setup_logging
from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from analysis import storage
from analysis.jobs.worker import keep_live_cameras
from analysis.models import Job, Worker
from ml.runtime.imports import collector_paused
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.registry import scorer_class
from webapp.celery import app
from webapp.supervisor.plan import queues_in

# Work that nobody is watching gives way to scoring.
NICENESS: dict[str, int] = {Job.Queue.MEDIA: 5, Job.Queue.AUTOENCODERS: 10}
# These load torch at the start, so that the first clip does not wait for it.
KEPT_WARM = {Job.Queue.SCORING, Job.Queue.TRAINING}
LONGEST_SILENCE = timedelta(seconds=30)


@setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


class Command(BaseCommand):
    help = "Run one worker alone. It does one job at a time."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        every_queue = ",".join(Job.Queue.values)
        parser.add_argument("--queue", default=every_queue, help=f"the queues to serve (default: {every_queue})")
        parser.add_argument("--check", action="store_true", help="only check that a worker on this host is alive")

    def handle(self, *, queue: str, check: bool, **options: Any) -> None:
        if check:
            here = Worker.objects.filter(name__startswith=f"{socket.gethostname()}:")
            if not here.filter(seen_at__gt=timezone.now() - LONGEST_SILENCE).exists():
                raise CommandError("No worker on this host has reported lately.")
            return
        queues = queues_in(queue)
        os.nice(min(NICENESS.get(name, 0) for name in queues))
        # On pictures and graphs this small, more threads cost much CPU time and save next to none.
        cv2.setNumThreads(1)
        if Job.Queue.AUTOENCODERS not in queues:
            os.environ.setdefault("OMP_NUM_THREADS", "1")
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # They would load every view.
        warnings.simplefilter("ignore", SecurityWarning)  # It is about pickled messages, and ours are JSON.
        if Job.Queue.SCORING in queues:
            keep_live_cameras()
        if not KEPT_WARM.isdisjoint(queues):
            with collector_paused():
                scorer_class(DEFAULT_SCORER)
                import_module("analysis.jobs.handlers.scoring")
        gc.freeze()
        worker = app.Worker(
            hostname=f"{'+'.join(queues)}-{os.getpid()}@{socket.gethostname()}",
            queues=queues,
            pool="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        with storage.scratch() as scratch:
            tempfile.tempdir = str(scratch)  # Libraries leave files there, and a killed worker cannot clear them.
            worker.start()
        raise SystemExit(worker.exitcode)

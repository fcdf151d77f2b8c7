import os
import socket
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging
from django.core.management import BaseCommand

from analysis.models import Job
from webapp.celery import app
from webapp.supervisor.plan import queues_in

# Work that nobody is watching gives way to scoring.
NICENESS: dict[str, int] = {Job.Queue.MEDIA: 5, Job.Queue.AUTOENCODERS: 10}


@setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


class Command(BaseCommand):
    help = "Run one worker alone. It does one job at a time."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        every_queue = ",".join(Job.Queue.values)
        parser.add_argument("--queue", default=every_queue, help=f"the queues to serve (default: {every_queue})")

    def handle(self, *, queue: str, **options: Any) -> None:
        queues = queues_in(queue)
        os.nice(min(NICENESS.get(name, 0) for name in queues))
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # They would load every view.
        warnings.simplefilter("ignore", SecurityWarning)  # It is about pickled messages, and ours are JSON.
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
        worker.start()
        raise SystemExit(worker.exitcode)

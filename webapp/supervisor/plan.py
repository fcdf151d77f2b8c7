"""Which processes `up` runs."""

import os
import socket
import sys

import psutil
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from analysis.models import Job
from webapp.settings.environment import ASSETS_DIR, INSTALLED
from webapp.supervisor.processes import Child
from webapp.supervisor.valkey import broker_command

ODDFRAME = [sys.executable, *(["-m", "webapp"] if INSTALLED else [str(ASSETS_DIR / "manage.py")])]

MOST_SCORING_WORKERS = 8
MEMORY_PER_SCORING_WORKER = 2 * 10**9


def queues_in(names: str) -> list[str]:
    queues = names.split(",")
    for queue in queues:
        if queue not in Job.Queue.values:
            raise ImproperlyConfigured(f"There is no queue “{queue}”. The queues are {', '.join(Job.Queue.values)}.")
    return queues


def scoring_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().total // MEMORY_PER_SCORING_WORKER, MOST_SCORING_WORKERS))


def worker_queues() -> list[list[str]]:
    if settings.WORKERS:
        return [queues_in(names) for names in settings.WORKERS]
    others = [[queue] for queue in Job.Queue.values if queue != Job.Queue.SCORING]
    return [[Job.Queue.SCORING.value]] * scoring_workers() + others


def broker() -> Child:
    # Valkey greets with advice on kernel tuning that matters only to a server which saves to disk.
    return Child("broker", broker_command(settings.BROKER_SOCKET), output=settings.DATA_DIR / "run" / "broker.log")


def web_server(listener: socket.socket) -> Child:
    command = [*ODDFRAME, "serve", "--fd", str(listener.fileno())]
    return Child("web server", command, _shared(listener) | _one_thread(), descriptors=(listener.fileno(),))


def workers(listener: socket.socket) -> dict[str, list[Child]]:
    """By the queues that they serve."""
    children: dict[str, list[Child]] = {}
    for queues in map(",".join, worker_queues()):
        environment = _shared(listener) | ({} if queues == Job.Queue.AUTOENCODERS else _one_thread())
        child = Child(f"{queues} worker", [*ODDFRAME, "worker", "--queue", queues], environment)
        children.setdefault(queues, []).append(child)
    return children


def resting(workers: dict[str, list[Child]]) -> dict[str, list[Child]]:
    """Those that run only when there is work. The quick one has chores, and workers that the user named always run."""
    return {} if settings.WORKERS else {queue: each for queue, each in workers.items() if queue != Job.Queue.QUICK}


def _shared(listener: socket.socket) -> dict[str, str]:
    return {
        "ODDFRAME_DATA": str(settings.DATA_DIR),
        "ODDFRAME_PORT": str(listener.getsockname()[1]),
        # glibc otherwise keeps a heap for each of many threads, and memory grows with every burst of requests.
        "MALLOC_ARENA_MAX": "2",
    }


def _one_thread() -> dict[str, str]:
    """Clips run side by side, one to a core. Thread pools on top of that would only get in each other's way."""
    return {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}

"""The Celery app. The database is the truth about jobs; messages only wake a worker up."""

import os
import ssl

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")


def broker_url(redis_url: str) -> str:
    """Kombu spells a unix socket's address in its own way."""
    if redis_url.startswith("unix://"):
        return redis_url.replace("unix://", "redis+socket://", 1).replace("db=", "virtual_host=")
    return redis_url


app = Celery("oddframe", include=["analysis.tasks", "analysis.jobs.worker"])
app.set_default()
app.conf.update(
    broker_url=broker_url(settings.REDIS_URL),
    broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if settings.REDIS_URL.startswith("rediss://") else None,
    broker_transport_options={
        "visibility_timeout": settings.BROKER_VISIBILITY_TIMEOUT,
        "socket_connect_timeout": 3,
        "max_retries": 0,  # A sender gives up at once, since idle workers also poll the database.
    },
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0},  # Once, for a connection gone stale.
    broker_connection_max_retries=None,  # A worker waits for the broker for as long as it takes.
    task_default_queue="quick",
    task_ignore_result=True,
    # No limit, since an ack that fails while the broker is down would use up a limit for good, and the worker would
    # never ask for another message. A solo worker asks for none while it is busy, so it holds none back from others.
    worker_prefetch_multiplier=0,
    # It touches only tasks that ack late, and ours do not. Left off, it has Celery warn at every lost connection.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)

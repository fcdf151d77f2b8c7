"""Celery's one task: a wake-up. What there is to do stands in the database."""

from celery import shared_task

from analysis.jobs import runner, worker
from analysis.queue import order, scheduling


@shared_task(name=scheduling.WAKE_TASK, ignore_result=True)
def work(queue_name: str) -> None:
    # One job a wake-up, so that a worker of several queues takes them in turn.
    if runner.run_next([queue_name], worker.name()) and order.runnable([queue_name]).exists():
        scheduling.wake(queue_name)

"""Celery's one task: a wake-up. What there is to do stands in the database."""

from celery import shared_task

from analysis.jobs import queue, runner, worker


@shared_task(name=queue.WAKE_TASK, ignore_result=True)
def work(queue_name: str) -> None:
    # One job a wake-up, so that a worker of several queues takes them in turn.
    if runner.run_next([queue_name], worker.name()) and queue.runnable([queue_name]).exists():
        queue.wake(queue_name)

"""Getting the appearance model's weights. A thread of its own downloads them, so no job's end cuts that short."""

import threading
import time
from typing import Any

from django.db import connection

from analysis import events
from analysis.jobs.attempt import REPORT_SECONDS, Attempt
from analysis.models import Camera, Worker
from analysis.monitoring.status import appearance_status
from analysis.selectors.weights import weights_are_awaited
from ml.appearance import weights
from ml.scorers.names import DEFAULT_SCORER

NEWS_SECONDS = 1

_starting = threading.Lock()
_thread = threading.Thread()
_share: float | None = None  # of this process's download


def facts() -> dict[str, Any]:
    """For this process's Worker row."""
    return {"has_weights": weights.find() is not None, "download": _share, "download_error": weights.failure}


def wait_for(attempt: Attempt, scorer: str) -> None:
    """Call before training or scoring. If the weights cannot be had, the camera's work is done again when they can."""
    if scorer != DEFAULT_SCORER or weights.find():
        return
    thread = _fetching(attempt.job.worker)
    thread.join(REPORT_SECONDS)
    while thread.is_alive():  # it may itself be waiting for another worker's download
        attempt.progress(weights.STAGE, appearance_status().progress or 0)
        thread.join(REPORT_SECONDS)
    if not weights.find():
        with attempt.holding() as camera:
            Worker.objects.filter(name=attempt.job.worker).update(**facts())  # or its last report may say otherwise
            Camera.objects.filter(pk=camera.pk, renewal="").update(renewal=Camera.Renewal.WITH_WEIGHTS)


def start_fetching(worker: str, scorer: str) -> None:
    """For a live camera, which cannot wait for them."""
    if scorer == DEFAULT_SCORER and not weights.find():
        _fetching(worker)


def try_again(worker: str) -> None:
    """Cheap to call often, since `weights.fetch` rests after a failure."""
    if not weights.find() and weights_are_awaited():
        _fetching(worker)


def _fetching(worker: str) -> threading.Thread:
    global _thread
    with _starting:
        if not _thread.is_alive():
            _thread = threading.Thread(target=_fetch, args=[worker], daemon=True)
            _thread.start()
        return _thread


def _fetch(worker: str) -> None:
    reported_at = 0.0

    def tell(share: float | None) -> None:
        global _share
        _share = share
        Worker.objects.filter(name=worker).update(**facts())
        for pk in Camera.objects.filter(renewal=Camera.Renewal.WITH_WEIGHTS).values_list("pk", flat=True):
            events.changed(pk)

    def report(_stage: str, share: float) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= NEWS_SECONDS:
            reported_at = time.monotonic()
            tell(share)

    try:
        weights.fetch(report)
    finally:
        if _share is not None:
            tell(None)
        connection.close()

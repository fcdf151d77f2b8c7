"""Sending what is due. Each destination gets a thread of its own, so a dead receiver delays nothing else."""

import logging
import random
import threading
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.utils import timezone

from analysis.alerts.senders import Outcome, free_connection, sender_for, unexpected
from analysis.jobs.chores import stopping
from analysis.models import Delivery, Destination
from analysis.models.alert import OF_SILENCE
from analysis.queue import leases
from analysis.services import audit

logger = logging.getLogger(__name__)

# After each failed try. In all, a little over two days.
WAITS = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800, 7200, 18000, 36000, 50400, 72000)]
HASTE = timedelta(seconds=55)  # by which a person down or a left object cuts the pause between messages short
THREAD = "alerts"


def dispatch() -> list[threading.Thread]:
    """Start sending to each destination that has something due, and return at once."""
    has_work = Exists(_due().filter(destination=OuterRef("pk")))
    free = leases.free(Destination.objects.filter(has_work)).values_list("pk", flat=True)
    threads = [threading.Thread(target=_drain, args=[pk], name=THREAD, daemon=True) for pk in free]
    for thread in threads:
        thread.start()
    return threads


def _due() -> QuerySet[Delivery]:
    now = timezone.now()
    has_rested = Q(destination__rests_until__lte=now) | Q(gravity__gt=0, destination__rests_until__lte=now + HASTE)
    is_wanted = Q(event=Delivery.TEST) | Q(has_rested, destination__enabled=True)
    pending = Delivery.objects.filter(status=Delivery.Status.PENDING).alias(camera_page=KT("payload__data__url"))
    # The last word that somebody gets of a camera's silence must be the true one.
    of_silence = Q(event__in=OF_SILENCE)
    same = {name: OuterRef(name) for name in ("destination", "camera_page")}
    is_next = ~of_silence | ~Exists(pending.filter(of_silence, pk__lt=OuterRef("pk"), **same))
    return pending.filter(is_wanted, is_next, next_attempt_at__lte=now)


def _drain(destination_id: int) -> None:
    """A failure ends the round, so a long backlog does not hammer a receiver that is down."""
    try:
        while not stopping.is_set() and _send_next(destination_id):
            pass
    except Exception:
        logger.exception("Alerts for destination %d stopped, and will be taken up again", destination_id)
    finally:
        connection.close()


def _send_next(destination_id: int) -> bool:
    destination = leases.take(Destination.objects.all(), destination_id)
    if destination is None:
        return False
    with leases.keeping(destination):
        deliveries = _next_message(destination)
        if not deliveries:
            leases.release(destination)
            return False
        outcome, first = _try(destination, deliveries), deliveries[0]
        has_sent = first.event != Delivery.TEST and (outcome.delivered or len(outcome.reached) > len(first.reached))
        rest = {"rests_until": timezone.now() + sender_for(destination.kind).REST} if has_sent else {}
        with transaction.atomic():
            leases.release(destination, **rest)
            _record(destination, deliveries, outcome)
    return outcome.delivered


def _next_message(destination: Destination) -> list[Delivery]:
    """A test goes first and alone. Deliveries share a digest only if the same recipients still lack them."""
    due = _due().filter(destination=destination).order_by("-gravity", "next_attempt_at", "pk")
    if test := due.filter(event=Delivery.TEST).first():
        return [test]
    batch = list(due.exclude(event=Delivery.TEST)[: sender_for(destination.kind).BATCH])
    return [delivery for delivery in batch if delivery.reached == batch[0].reached]


def _try(destination: Destination, deliveries: list[Delivery]) -> Outcome:
    free_connection()
    try:
        return sender_for(destination.kind).send(destination, deliveries)
    except Exception as error:
        return unexpected(error)


def _record(destination: Destination, deliveries: list[Delivery], outcome: Outcome) -> None:
    """A digest's deliveries stay together, on the schedule of the one tried most often."""
    now, tried = timezone.now(), max(delivery.attempts for delivery in deliveries)
    rows = Delivery.objects.filter(pk__in=[delivery.pk for delivery in deliveries])
    rows.update(attempts=F("attempts") + 1, attempted_at=now, outcome=outcome.text)
    if outcome.delivered or outcome.reached:  # "Send again" after a success is for everybody
        rows.update(reached=list(outcome.reached))
    if outcome.delivered:
        rows.update(status=Delivery.Status.DELIVERED, next_attempt_at=None)
        return
    rows.update(next_attempt_at=now + WAITS[min(tried, len(WAITS) - 1)] * random.uniform(1, 1.1))
    given_up = rows if outcome.gone else rows.filter(Q(attempts__gt=len(WAITS)) | Q(event=Delivery.TEST))
    given_up.update(status=Delivery.Status.FAILED, next_attempt_at=None)
    as_tried = Destination.objects.filter(pk=destination.pk, url=destination.url, enabled=True)
    if outcome.gone and as_tried.update(enabled=False):
        audit.record(user=None, action="destination.changed", target=destination.name, enabled=[True, False])

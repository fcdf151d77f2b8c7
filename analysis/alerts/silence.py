"""The alerts about a camera that has fallen silent, or is back."""

from datetime import datetime
from typing import Any

from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from analysis import events, signals
from analysis.address import site_address
from analysis.alerts import messages, outbox, routing
from analysis.models import AlertEvent, Camera, Clip, Delivery, Source
from analysis.models.alert import OF_SILENCE
from analysis.services import silence
from ml.video.wall_clock import in_words


@receiver(signals.clip_finished)
def _clip_finished(clip: Clip, **_: Any) -> None:
    silence.judge_folder_by(clip)


@receiver(signals.fell_silent)
def _fell_silent(camera: Camera, cause: str, since: datetime, trouble: str, **_: Any) -> None:
    """Outside a destination's hours it waits for them: who is on duty at night must hear that the camera is dead."""
    lines = [f"Nothing has been watched since {in_words(since, camera.zone)}.", *filter(None, [trouble])]
    if cause == Source.Cause.COVERED:
        lines.append("It does not show its usual view, so it may also have been turned away.")
    headline = f"{camera.name} {Source.Cause(cause).label}"
    news = _news(AlertEvent.SILENT, camera, headline, lines, cause=cause, since=since, trouble=trouble)
    _announce(camera, news)
    for destination in routing.subscribed(camera, news.event):
        for delivery in outbox.deliveries_of(news, [destination]):
            delivery.next_attempt_at = routing.next_on_duty(destination, camera, delivery.created_at)
            delivery.held_for = camera if delivery.next_attempt_at > delivery.created_at else None
            delivery.save()


@receiver(signals.came_back)
def _came_back(camera: Camera, cause: str, since: datetime, **_: Any) -> None:
    """Whoever was told of the silence is told of its end. One that ended before their hours is no news."""
    now = timezone.now()
    lines = [f"Nothing was watched from {in_words(since, camera.zone)} to {in_words(now, camera.zone)}."]
    news = _news(AlertEvent.BACK, camera, f"{camera.name} is back", lines, cause=cause, since=since, until=now)
    _announce(camera, news)
    unsent = Delivery.objects.filter(held_for=camera, attempts=0, next_attempt_at__gt=now)
    untold = set(unsent.values_list("destination", flat=True))
    unsent.delete()
    told = [each for each in routing.subscribed(camera, news.event) if each.pk not in untold]
    Delivery.objects.bulk_create(outbox.deliveries_of(news, told))


def _announce(camera: Camera, news: messages.News) -> None:
    """Earlier news that failed is tried again at once, since this waits behind it."""
    events.notice(camera.pk, news.headline, news.path)
    earlier = Delivery.objects.filter(event__in=OF_SILENCE, payload__data__url=site_address() + news.path)
    earlier.filter(status=Delivery.Status.PENDING, attempts__gt=0).update(next_attempt_at=timezone.now())


def _news(event: str, camera: Camera, headline: str, lines: list[str], **facts: Any) -> messages.News:
    path = reverse("camera", args=[camera.pk])
    told = {
        name: value.astimezone(camera.zone).isoformat() if isinstance(value, datetime) else value
        for name, value in facts.items()
    }
    data = {"camera": {"id": camera.pk, "name": camera.name}, "url": site_address() + path, "silence": told}
    return messages.News(event, [messages.Item(headline, data)], headline, path, lines)

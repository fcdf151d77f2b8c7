"""Turning what has happened into deliveries, inside its transaction, so that no alert is lost or invented."""

from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.dispatch import receiver
from django.utils import timezone

from analysis import events, signals
from analysis.alerts import messages, routing
from analysis.models import AlertEvent, Clip, Delivery, Destination, Segment

KEEP_LOG = timedelta(days=30)


@receiver(signals.alarms_raised)
def _alarms_raised(clip: Clip, segments: list[Segment], **_: Any) -> None:
    news = messages.alarms(clip, segments)
    events.notice(clip.camera_id, news.headline, news.path, urgent=news.gravity > 0)
    _post(news, routing.listening(clip.camera, news.event))


@receiver(signals.clip_finished)
def _clip_finished(clip: Clip, **_: Any) -> None:
    news = messages.finished(clip)
    listening = routing.listening(clip.camera, news.event)
    # What is in the wrong view raises no alarm, and silence would pass for all being well.
    has_wrong_view = news.event == AlertEvent.FINISHED and clip.judgement == Clip.Judgement.WRONG_VIEW
    if has_wrong_view:
        warned = routing.listening(clip.camera, AlertEvent.WRONG_VIEW)
        _post(replace(news, event=AlertEvent.WRONG_VIEW), warned)
        listening = [each for each in listening if each.kind != Destination.Kind.APPRISE or each not in warned]
    if has_wrong_view or news.event == AlertEvent.FAILED:
        events.notice(clip.camera_id, news.headline, news.path)
    _post(news, listening)


@receiver(signals.verdicts_changed)
def _verdicts_changed(segments: list[Segment], user: User, removed: bool = False, **_: Any) -> None:
    by_camera = defaultdict(list)
    for segment in segments:
        by_camera[segment.camera].append(segment)
    for camera, judged in by_camera.items():
        if destinations := routing.listening(camera, AlertEvent.VERDICT):
            _post(messages.verdicts(judged, user, removed=removed), destinations)


def delivery_of(item: messages.Item, event: str, destination: Destination) -> Delivery:
    now = timezone.now()
    payload = {"type": event, "timestamp": now.isoformat(), "data": item.data}
    return Delivery(
        destination=destination,
        event=event,
        summary=item.summary,
        payload=payload,
        created_at=now,
        gravity=item.gravity,
    )


def prune() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - KEEP_LOG).delete()


def deliveries_of(news: messages.News, destinations: list[Destination]) -> list[Delivery]:
    return [
        delivery_of(item, news.event, destination)
        for destination in destinations
        for item in ([news.for_people] if destination.kind == Destination.Kind.APPRISE else news.items)
    ]


def _post(news: messages.News, destinations: list[Destination]) -> None:
    Delivery.objects.bulk_create(deliveries_of(news, destinations), batch_size=500)

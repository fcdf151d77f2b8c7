"""Turning what has happened into deliveries, inside its transaction, so that no alert is lost or invented."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from analysis import events, signals
from analysis.alerts import budget, dispatcher, holding, messages, routing
from analysis.locks import Gone, lock_camera
from analysis.models import AlertEvent, Camera, Clip, Delivery, Destination, Incident, Segment, Verdict
from analysis.models.segment import gravity

KEEP_LOG = timedelta(days=30)
CHECKED, RELEASED = 10, 500  # held incidents of a camera, in one round


@receiver(signals.alarms_raised)
def _alarms_raised(clip: Clip, segments: list[Segment], **_: Any) -> None:
    # A live camera tells of a lost view as silence.
    told = [each.pk for each in segments if each.kind != Segment.WRONG_VIEW or clip.origin != Clip.Origin.STREAM]
    _tell(clip.camera, Incident.objects.filter(pk__in=Segment.objects.filter(pk__in=told).values("incident")))


@receiver(signals.incident_sighted)
def _incident_sighted(incident: Incident, **_: Any) -> None:
    if _tell(incident.camera, Incident.objects.filter(pk=incident.pk)):
        transaction.on_commit(dispatcher.dispatch, robust=True)  # the next round could be a second away


def release_held() -> None:
    """Tell of the incidents that need wait no longer."""
    held = Incident.objects.filter(alert=Incident.Alert.HELD)
    for camera in Camera.objects.filter(pk__in=held.values("camera")):
        own = held.filter(camera=camera).select_related("camera", "lead__clip")
        if holding.is_receiving(camera):  # thousands may wait, of which the longest held and the latest are due first
            some = {*own.order_by("alert_at")[:CHECKED], *own.order_by("-alert_at")[:CHECKED]}
            ready = [each.pk for each in some if not (_is_news(each) and holding.must_wait(each))]
        else:
            ready = list(own.order_by("-urgency").values_list("pk", flat=True)[:RELEASED])
        if ready:
            with suppress(Gone), transaction.atomic():
                _tell(lock_camera(camera.pk), held.filter(pk__in=ready))
                events.segments_changed(camera.pk)


def _tell(camera: Camera, incidents: QuerySet[Incident]) -> bool:
    """Under the camera's lock, alert of those that are news. Says whether anything is to be sent."""
    unnoticed, wanted = [], defaultdict(list)
    for incident in incidents.select_related("lead__clip").order_by("-urgency", "pk"):
        incident.camera = camera
        was, is_news = incident.alert, _is_news(incident)
        if is_news:
            is_reconsidered = was in (Incident.Alert.TOO_WEAK, Incident.Alert.OVER_BUDGET)
            for destination in _settle(incident):
                wanted[destination].append(incident)
            if incident.alert != Incident.Alert.HELD and (gravity(incident.kind) or not is_reconsidered):
                unnoticed.append(incident)
        elif was == Incident.Alert.HELD:  # it was decided meanwhile, or has joined one that was told of
            incident.alert = "" if incident.alerted_gravity is None else Incident.Alert.SENT
        if is_news or incident.alert != was:
            incident.save(update_fields=["alert", "alert_at", "alerted_gravity"])
    if unnoticed:
        news = messages.alarms(unnoticed)
        events.notice(camera.pk, news.headline, news.path, urgent=news.gravity > 0)
    for destination, own in wanted.items():
        _post(messages.alarms(own), [destination])
    return bool(wanted)


def _is_news(incident: Incident) -> bool:
    """An incident is told of once, and again only if it turns out to be a person down or a left object."""
    told = -1 if incident.alerted_gravity is None else incident.alerted_gravity
    least = 1 if incident.verdict else 0  # who has confirmed it knows of it
    is_hushed = incident.verdict == Verdict.FALSE_ALARM or incident.quieted_by_id
    return not is_hushed and gravity(incident.kind) >= max(least, told + 1)


def _settle(incident: Incident) -> list[Destination]:
    """Decide what becomes of its alert, and return who is to get it."""
    if holding.must_wait(incident):
        if incident.alert != Incident.Alert.HELD:
            incident.alert, incident.alert_at = Incident.Alert.HELD, timezone.now()
        return []
    camera, event = incident.camera, AlertEvent.FLAGGED
    destinations = routing.listening(camera, event, kind=incident.kind, at=incident.started_at)
    is_budgeted = not gravity(incident.kind) and budget.is_from_source(incident)
    if destinations and is_budgeted and (refusal := budget.refusal(incident)):
        incident.alert = refusal  # it is asked again if it grows
        return []
    unsent = Incident.Alert.UNWANTED if not destinations and routing.subscribed(camera, event) else ""
    incident.alert = Incident.Alert.SENT if destinations else unsent
    incident.alert_at, incident.alerted_gravity = timezone.now(), gravity(incident.kind)
    return destinations


@receiver(signals.clip_finished)
def _clip_finished(clip: Clip, **_: Any) -> None:
    news = messages.finished(clip)
    listening = routing.listening(clip.camera, news.event)
    # What is in the wrong view raises no alarm, and silence would pass for all being well.
    has_wrong_view = news.event == AlertEvent.FINISHED and clip.judgement == Clip.Judgement.WRONG_VIEW
    has_wrong_view &= clip.origin == Clip.Origin.UPLOAD  # a source counts as covered, which alerts once
    if has_wrong_view:
        warned = routing.listening(clip.camera, AlertEvent.WRONG_VIEW)
        _post(replace(news, event=AlertEvent.WRONG_VIEW), warned)
        listening = [each for each in listening if each.kind != Destination.Kind.APPRISE or each not in warned]
    if has_wrong_view or news.event == AlertEvent.FAILED:
        events.notice(clip.camera_id, news.headline, news.path)
    _post(news, listening)


@receiver(signals.verdicts_changed)
def _verdicts_changed(incidents: list[Incident], user: User, removed: bool = False, **_: Any) -> None:
    by_camera = defaultdict(list)
    for incident in incidents:
        by_camera[incident.camera].append(incident)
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
        incident_id=item.pictured,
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

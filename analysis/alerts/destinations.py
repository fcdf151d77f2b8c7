"""What admins do to destinations and deliveries. The audit trail never gets an address or a secret."""

import base64
import re
import secrets
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from analysis.address import site_address
from analysis.alerts import mqtt
from analysis.alerts.messages import Item
from analysis.alerts.outbox import delivery_of
from analysis.alerts.senders import sender_for
from analysis.errors import Conflict
from analysis.locks import Gone
from analysis.models import Camera, Delivery, Destination
from analysis.services import audit

MAX_DESTINATIONS = 100  # each may take a thread
NEEDS_MAIL_SERVER = (
    "Oddframe needs an account to send e-mail from. Under “E-mail or chat”, write "
    "mailtos://USER:PASSWORD@DOMAIN?smtp=MAIL_SERVER&to={}"
)
TEST_TEXT = "This is a test from Oddframe"


def create_destination(*, user: User, kind: str, url: str, cameras: Sequence[int] | None, **facts: Any) -> Destination:
    secret = _new_secret() if kind == Destination.Kind.WEBHOOK else ""
    destination = Destination(kind=kind, url=url, service=_service_of(kind, url), secret=secret, **facts)
    with transaction.atomic():
        if Destination.objects.count() >= MAX_DESTINATIONS:
            raise Conflict(f"There can be at most {MAX_DESTINATIONS} destinations.")
        _save(destination, cameras)
        scope = {name: value for name, value in _audited(destination).items() if name not in ("name", "enabled")}
        audit.record(user=user, action="destination.created", target=destination.name, **scope)
    return destination


def update_destination(*, destination: Destination, user: User, **facts: Any) -> Destination:
    if "url" in facts:
        facts["service"] = _service_of(destination.kind, facts["url"])
    with transaction.atomic():
        destination = _lock(destination)
        before, old_url = _audited(destination), destination.url
        cameras = facts.pop("cameras", destination.camera_ids)
        for name, value in facts.items():
            setattr(destination, name, value)
        _save(destination, cameras)
        changes: dict[str, Any] = {
            name: [before[name], new] for name, new in _audited(destination).items() if new != before[name]
        }
        if destination.url != old_url:
            changes["address"] = "replaced"
            if destination.announced and not mqtt.is_same_place(old_url, destination.url):
                transaction.on_commit(partial(mqtt.withdraw, old_url, destination.announced))
            destination.deliveries.filter(status=Delivery.Status.PENDING).update(next_attempt_at=timezone.now())
        if changes:
            audit.record(user=user, action="destination.changed", target=destination.name, **changes)
    return destination


@transaction.atomic
def replace_secret(*, destination: Destination, user: User) -> Destination:
    destination = _lock(destination)
    if destination.kind != Destination.Kind.WEBHOOK:
        raise Conflict("Only a webhook has a signing secret.")
    destination.secret = _new_secret()
    destination.save()
    audit.record(user=user, action="destination.changed", target=destination.name, secret="replaced")
    return destination


@transaction.atomic
def delete_destination(*, destination: Destination, user: User) -> None:
    audit.record(user=user, action="destination.deleted", target=destination.name)
    destination = _lock(destination)
    if destination.announced:
        transaction.on_commit(partial(mqtt.withdraw, destination.url, destination.announced))
    destination.delete()


@transaction.atomic
def send_test(*, destination: Destination) -> Delivery:
    """A worker sends it like a real alert, but ahead of those and with no retry."""
    item = Item(TEST_TEXT, {"lines": ["Alerts will arrive like this one."], "url": f"{site_address()}/"})
    delivery = delivery_of(item, Delivery.TEST, _lock(destination))
    delivery.save()
    return delivery


@transaction.atomic
def retry_delivery(*, delivery: Delivery, user: User) -> None:
    if not (delivery.destination.enabled or delivery.event == Delivery.TEST):
        raise Conflict("Its destination is paused. Resume that first.")
    audit.record(user=user, action="destination.retried", target=delivery.destination.name, event=delivery.event)
    Delivery.objects.filter(pk=delivery.pk).update(status=Delivery.Status.PENDING, next_attempt_at=timezone.now())


def _lock(destination: Destination) -> Destination:
    locked = Destination.objects.select_for_update(no_key=True).filter(pk=destination.pk).first()
    if locked is None:
        raise Gone("The destination has been deleted.")
    return locked


def _save(destination: Destination, cameras: Sequence[int] | None) -> None:
    if Camera.objects.filter(pk__in=cameras or []).count() < len(set(cameras or [])):
        raise ValidationError({"cameras": "One of these cameras does not exist."})
    start, end = destination.hours_from, destination.hours_until
    if (start is None) != (end is None) or (start is not None and start == end):
        raise ValidationError({"hours_until": "Give two different times, or neither for the whole day."})
    destination.kinds = destination.kinds and sorted(set(destination.kinds))
    destination.all_cameras = cameras is None
    destination.events = sorted(set(destination.events))
    destination.save()
    destination.cameras.set(cameras or [])


def _service_of(kind: str, url: str) -> str:
    if plain := re.fullmatch(r"(?:mailto:)?([^\s:/@]+@[^\s:/]+)", url):
        raise ValidationError({"url": NEEDS_MAIL_SERVER.format(plain[1])})
    try:
        return sender_for(kind).service_of(url)
    except ValueError as error:
        raise ValidationError({"url": str(error)}) from None


def _audited(destination: Destination) -> dict[str, Any]:
    cameras = "all" if destination.all_cameras else ", ".join(sorted(map(str, destination.cameras.all())))
    facts = {name: getattr(destination, name) for name in ("name", "service", "enabled")}
    facts |= {"kinds": ", ".join(destination.kinds or ["all"]), "hours": destination.hours or "all"}
    return facts | {"events": ", ".join(destination.events), "cameras": cameras}


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()

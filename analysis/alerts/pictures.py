"""The picture that goes with an alert. Its link needs no sign-in, since a phone's notification has none."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse

from analysis.address import site_address
from analysis.models import Delivery, Incident

LINK_LASTS = timedelta(days=7)


def link_to(incident: Incident) -> str:
    return site_address() + reverse("alert-picture", args=[_signer().sign(str(incident.pk))])


def picture_at(token: str) -> bytes | None:
    try:
        return _picture(int(_signer().unsign(token, max_age=LINK_LASTS)))
    except signing.BadSignature:
        return None


def picture_of(delivery: Delivery) -> bytes | None:
    return _picture(delivery.incident_id) if delivery.incident_id else None


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="alert picture", sep=".")


def _picture(incident_id: int) -> bytes | None:
    from analysis import renders  # it loads OpenCV, and every command imports this module

    incident = Incident.objects.known_as(incident_id).first()
    return renders.incident_picture(incident) if incident else None

"""E-mail and chat, through Apprise. Whatever has gathered since the last message goes out as one."""

import logging
import re
from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyBase, NotifyFormat, NotifyType
from django.conf import settings

from analysis.alerts import senders
from analysis.alerts.senders import Outcome
from analysis.models import AlertEvent, Delivery, Destination

BATCH = 5000
REST = timedelta(minutes=1)
EVENTS_NAMED = 10
LONGEST_LINE = 500

# Their logs quote addresses and answers. What went wrong stands in the delivery log instead.
logging.getLogger("apprise").propagate = False
for _library in ("urllib3", "requests_oauthlib", "oauthlib"):
    logging.getLogger(_library).setLevel(logging.ERROR)

_URGENT: dict[str, NotifyType] = {AlertEvent.FLAGGED: NotifyType.WARNING, AlertEvent.FAILED: NotifyType.FAILURE}


def service_of(url: str) -> str:
    return str(_service(url).service_name)


def send(destination: Destination, deliveries: Sequence[Delivery]) -> Outcome:
    urgent_first = sorted(deliveries, key=lambda delivery: delivery.event not in _URGENT)
    title, body = _message(urgent_first)
    notifier = Apprise(_service(destination.url))
    with notifier.notify(
        body,
        title,
        _URGENT.get(urgent_first[0].event, NotifyType.INFO),
        body_format=NotifyFormat.TEXT,
        timeout=senders.TIMEOUT_SECONDS,
    ) as result:
        if result:
            return Outcome(
                True, "Sent." if len(deliveries) == 1 else f"Sent as one of {len(deliveries):,} in a digest."
            )
        if result.timeout_count:
            return Outcome(False, f"No answer came within {senders.TIMEOUT_SECONDS} s.")
        cause = next((entry.message for entry in result.logs()), "The service refused the message.")
    return Outcome(False, _without_secrets(cause, destination.url)[:LONGEST_LINE])


def _service(url: str) -> NotifyBase:
    asset = AppriseAsset(
        app_id="Oddframe",
        app_desc="Oddframe",
        app_url=settings.PUBLIC_URL,
        image_url_mask="",
        image_url_logo="",
        image_path_mask=False,
        http_redirects=False,
    )
    try:
        service = Apprise.instantiate(url, asset=asset)
    except Exception:  # some of its parsers let anything through
        service = None
    if service is None:
        raise ValueError("Apprise does not understand this address. It takes forms such as mailtos://… and slack://…")
    if service.redirects:
        raise ValueError("Redirects are never followed. Take redirect= out of the address.")
    if any(isinstance(option, AppriseAttachment) and len(option) for option in vars(service).values()):
        raise ValueError("An address may not name a template or any other file on the server.")
    return service


def _message(deliveries: Sequence[Delivery]) -> tuple[str, str]:
    parts = [
        "\n".join([*map(_inert, [each.summary, *each.payload["data"]["lines"]]), each.payload["data"]["url"]])
        for each in deliveries[:EVENTS_NAMED]
    ]
    if len(deliveries) > EVENTS_NAMED:
        parts.append(f"And {len(deliveries) - EVENTS_NAMED:,} more: {settings.PUBLIC_URL}/")
    others = f" (+{len(deliveries) - 1:,})" if len(deliveries) > 1 else ""
    return _inert(deliveries[0].summary) + others, "\n\n".join(parts)


def _inert(text: str) -> str:
    """One line in which an invisible space breaks @mentions, <tags> and [masked](links), whatever the service."""
    return re.sub(r"@|<|\](?=\()", "\\g<0>\u200b", " ".join(text.split())[:LONGEST_LINE])


def _without_secrets(text: str, url: str) -> str:
    pieces = re.split(r"[/:@?&=,#]", url.partition("://")[2])
    for piece in sorted({*pieces, *map(unquote, pieces)} - {""}, key=len, reverse=True):
        # A short piece is also part of many an ordinary word.
        text = re.sub(re.escape(piece) if len(piece) > 5 else rf"(?<!\w){re.escape(piece)}(?!\w)", "…", text)
    return text

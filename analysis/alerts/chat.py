"""E-mail and chat, through Apprise. Whatever has gathered since the last message goes out as one."""

import logging
import re
from collections.abc import Sequence
from datetime import timedelta
from queue import Empty, SimpleQueue
from threading import Thread
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, AppriseAttachment, AppriseResult, NotifyBase, NotifyFormat, NotifyType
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

_URGENT: dict[str, NotifyType] = {
    AlertEvent.FLAGGED: NotifyType.WARNING,
    AlertEvent.WRONG_VIEW: NotifyType.WARNING,
    AlertEvent.FAILED: NotifyType.FAILURE,
}


def service_of(url: str) -> str:
    return str(_service(url).service_name)


def send(destination: Destination, deliveries: Sequence[Delivery]) -> Outcome:
    urgent_first = sorted(deliveries, key=lambda delivery: delivery.event not in _URGENT)
    title, body = _message(urgent_first)
    urgency = _URGENT.get(urgent_first[0].event, NotifyType.INFO)
    notifier = Apprise(_service(destination.url))
    # Not Apprise's own deadline: that uses one small pool of threads, which a few slow services would fill.
    results: SimpleQueue[AppriseResult] = SimpleQueue()
    Thread(target=lambda: results.put(notifier.notify(body, title, urgency, NotifyFormat.TEXT)), daemon=True).start()
    try:
        result = results.get(timeout=senders.TIMEOUT_SECONDS)
    except Empty:
        return senders.timed_out()
    if result:
        return Outcome(True, "Sent." if len(deliveries) == 1 else f"Sent in a digest of {len(deliveries):,}.")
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
        async_mode=False,
        service_timeout=0,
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

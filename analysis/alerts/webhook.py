"""Webhooks, signed by the Standard Webhooks scheme (https://www.standardwebhooks.com)."""

import asyncio
import json
import logging
import re
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from http import HTTPStatus

import httpx
from django.utils import timezone
from standardwebhooks import Webhook

from analysis.alerts import senders
from analysis.alerts.senders import Outcome
from analysis.models import Delivery, Destination

BATCH = 1
REST = timedelta(0)
HOST = re.compile(r"[\w.:-]+")
PORTS = range(2**16)

logging.getLogger("httpx").setLevel(logging.WARNING)  # below that, it logs whole addresses
_tls_context = cache(httpx.create_ssl_context)


def service_of(url: str) -> str:
    try:
        address = httpx.URL(url)
        is_sound = address.scheme in ("http", "https") and HOST.fullmatch(address.host) and (address.port or 0) in PORTS
    except (httpx.InvalidURL, UnicodeError):
        is_sound = False
    if not is_sound or " " in url:
        raise ValueError("Give a whole address that starts with https:// or http://, without spaces.")
    return address.netloc.decode()


def send(destination: Destination, deliveries: Sequence[Delivery]) -> Outcome:
    [delivery] = deliveries
    body, now = json.dumps(delivery.payload), timezone.now()
    headers = {
        "content-type": "application/json",
        "user-agent": "Oddframe",
        "webhook-id": str(delivery.message_id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(destination.secret).sign(str(delivery.message_id), now, body),
    }
    try:
        status = asyncio.run(_post(destination.url, body, headers))
    except TimeoutError:
        return senders.timed_out()
    except httpx.ConnectError as error:
        return Outcome(False, f"Could not connect: {error}")
    except httpx.HTTPError:
        return Outcome(False, "The connection broke, or the answer was not HTTP.")
    text = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
    if httpx.codes.is_redirect(status):
        text += ". Redirects are not followed: give the final address."
    return Outcome(httpx.codes.is_success(status), text, gone=status == HTTPStatus.GONE)


async def _post(url: str, body: str, headers: dict[str, str]) -> int:
    """Async for the sake of one deadline, which an answer that trickles in cannot stretch. Its body is never read."""
    async with (
        asyncio.timeout(senders.TIMEOUT_SECONDS),
        httpx.AsyncClient(verify=_tls_context(), timeout=None, follow_redirects=False) as client,
        client.stream("POST", url, content=body, headers=headers) as answer,
    ):
        return answer.status_code

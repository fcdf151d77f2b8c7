"""E-mail and chat, through Apprise. Whatever has gathered since the last message goes out as one."""

import hashlib
import logging
import re
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.attachment.memory import AttachMemory
from apprise.conversion import convert_between
from apprise.plugins.email import NotifyEmail

from analysis.address import site_address
from analysis.alerts import digest, mail, pictures, senders
from analysis.alerts.senders import Outcome
from analysis.models import AlertEvent, Delivery, Destination

BATCH = 5000
REST = timedelta(minutes=1)
PICTURES = 3  # in one message
TITLE_MARKUP = 20  # characters, where a service puts the title into the body

# These libraries log addresses, which hold passwords. Failures go to the delivery log instead.
logging.getLogger("apprise").propagate = False
for _library in ("urllib3", "requests_oauthlib", "oauthlib"):
    logging.getLogger(_library).setLevel(logging.ERROR)

_URGENT: dict[str, NotifyType] = {
    AlertEvent.FLAGGED: NotifyType.WARNING,
    AlertEvent.WRONG_VIEW: NotifyType.WARNING,
    AlertEvent.FAILED: NotifyType.FAILURE,
}


def service_of(url: str) -> str:
    service = _service(url)
    if isinstance(service, NotifyEmail) and (service.invalid_targets or not service.targets):
        raise ValueError("What follows to= must be e-mail addresses, with commas between them.")
    return str(service.service_name)


def send(destination: Destination, deliveries: Sequence[Delivery]) -> Outcome:
    service = _service(destination.url)
    recipients = _Recipients(service, deliveries[0].reached)
    attached = _pictures(deliveries) if service.attachment_support else None
    # Not Apprise's own deadline: that uses one small pool of threads, which a few slow services would fill.
    causes: SimpleQueue[str] = SimpleQueue()
    Thread(target=lambda: causes.put(_notify(service, destination.url, deliveries, attached)), daemon=True).start()
    cause = None
    while cause is None:  # the timeout starts again with each recipient reached
        reached = len(recipients.reached)
        try:
            cause = causes.get(timeout=senders.TIMEOUT_SECONDS)
        except Empty:
            cause = senders.timed_out().text if len(recipients.reached) == reached else None
    recipients.given_up = True
    if not cause:
        return Outcome(True, "Sent." if len(deliveries) == 1 else f"Sent in a digest of {len(deliveries):,}.")
    others = " The other recipients have it." if recipients.reached else ""
    return Outcome(False, cause[: digest.LONGEST_LINE] + others, reached=sorted(recipients.reached))


def _pictures(deliveries: Sequence[Delivery]) -> AppriseAttachment | None:
    """Only on the first try: some servers refuse attachments, and the words must get through."""
    attached = AppriseAttachment()
    for delivery in [each for each in deliveries if each.incident_id and not each.attempts][:PICTURES]:
        if jpeg := pictures.picture_of(delivery):
            attached.add(AttachMemory(jpeg, name=f"incident-{delivery.incident_id}.jpg", mimetype="image/jpeg"))
    senders.free_connection()
    return attached if len(attached) else None


class _Recipients:
    """Takes over a service's record of who has the message, which Apprise forgets between one try and the next."""

    def __init__(self, service: NotifyBase, earlier: list[str]) -> None:
        self._earlier, self._is_mail = earlier, type(service) is NotifyEmail
        self.reached = set(earlier)  # hashes, since a recipient may be a token
        self.given_up = False
        vars(service).update(is_delivered=self._has_it, mark_delivered=self._got_it)

    def _has_it(self, key: object, per_message: bool = False) -> bool:
        # A message that is split goes to each recipient several times in one try. E-mail never is.
        return self.given_up or _hash(key) in (self.reached if self._is_mail else self._earlier)

    def _got_it(self, key: object, per_message: bool = False) -> None:
        if type(key) is not object:  # a bare object is Apprise's key for the whole message, not a recipient
            self.reached.add(_hash(key))


def _hash(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def _notify(service: NotifyBase, url: str, deliveries: Sequence[Delivery], attached: AppriseAttachment | None) -> str:
    """Returns what went wrong, if anything did."""
    urgent_first = sorted(deliveries, key=lambda delivery: delivery.event not in _URGENT)
    try:
        title = digest.title_of(urgent_first)
        body = digest.body_of(urgent_first, partial(_fits, service, title))
        if type(service) is NotifyEmail:
            return mail.send(service, title, body, attached, partial(_without_secrets, url=url))
        urgency = _URGENT.get(urgent_first[0].event, NotifyType.INFO)
        result = Apprise(service).notify(body, title, urgency, NotifyFormat.TEXT, attach=attached)
    except Exception as error:
        return senders.unexpected(error).text
    cause = next((entry.message for entry in result.logs()), "The service refused the message.")
    return "" if result else _without_secrets(cause, url)


def _fits(service: NotifyBase, title: str, body: str) -> bool:
    if service.overflow_mode != OverflowMode.TRUNCATE or service.body_maxlen <= 0:
        return True
    shares_limit = service.overflow_amalgamate_title or service.title_maxlen <= 0
    text = convert_between(NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT), title * shares_limit + body)
    return bool(len(text.encode() if service.maxlen_in_bytes else text) + TITLE_MARKUP <= service.body_maxlen)


def _service(url: str) -> NotifyBase:
    asset = AppriseAsset(
        app_id="Oddframe",
        app_desc="Oddframe",
        app_url=site_address(),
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
    # By default Apprise hangs up after 4 s, when the message may well have arrived, and sends one that is too long.
    service.socket_connect_timeout = service.socket_read_timeout = senders.TIMEOUT_SECONDS + 1
    if service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.TRUNCATE
    return service


def _without_secrets(text: str, url: str) -> str:
    pieces = re.split(r"[?&]\w+=|[/:@?&=,#]", url.partition("://")[2])
    for piece in sorted({*pieces, *map(unquote, pieces)} - {""}, key=len, reverse=True):
        # A short piece is also part of many an ordinary word.
        text = re.sub(re.escape(piece) if len(piece) > 5 else rf"(?<!\w){re.escape(piece)}(?!\w)", "…", text)
    return text

"""The interface that the webhook, chat and MQTT modules implement, and the outcome of one try."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import Protocol, cast

from django.db import connection

from analysis.models import Delivery, Destination

TIMEOUT_SECONDS = 30  # for one recipient to take a message and answer


@dataclass(frozen=True)
class Outcome:
    delivered: bool
    text: str  # for the log, so it holds no secret of the address
    gone: bool = False  # the receiver wants no more
    reached: Sequence[str] = ()  # of a failure: the recipients that have the message nonetheless


def free_connection() -> None:
    """Give this thread's database connection back to the pool, which slow receivers would otherwise empty."""
    if connection.vendor != "sqlite":
        connection.close()


def timed_out() -> Outcome:
    return Outcome(False, f"No answer came within {TIMEOUT_SECONDS} s.")


def unexpected(error: Exception) -> Outcome:
    """Without the error's text, which could quote the address."""
    return Outcome(False, f"An unexpected {type(error).__name__} stopped it.")


class Sender(Protocol):
    BATCH: int  # deliveries in one message
    REST: timedelta  # the pause after each message, during which events gather into a digest

    def service_of(self, url: str) -> str:
        """What may be shown of the address. Raises ValueError, with a sentence, if it is none. Contacts nobody."""

    def send(self, destination: Destination, deliveries: Sequence[Delivery]) -> Outcome: ...


def sender_for(kind: str) -> Sender:
    """Imported on demand, since Apprise is slow to load and many sites never use it."""
    module = "chat" if kind == Destination.Kind.APPRISE else kind
    return cast(Sender, import_module(f"analysis.alerts.{module}"))

"""Several alerts as one message for a person, within a service's limit of length."""

import re
from collections.abc import Callable, Sequence

from analysis.address import site_address
from analysis.models import Delivery

EVENTS_NAMED = 10
LONGEST_LINE = 500
LONGEST_TITLE = 200


def title_of(deliveries: Sequence[Delivery]) -> str:
    others = f" (+{len(deliveries) - 1:,})" if len(deliveries) > 1 else ""
    return _inert(deliveries[0].summary)[:LONGEST_TITLE] + others


def body_of(deliveries: Sequence[Delivery], fits: Callable[[str], bool]) -> str:
    """The fullest text that fits. Whole events are left out, and then details, so that a link is never cut."""
    events = [[each.summary, *each.payload["data"]["lines"]] for each in deliveries[:EVENTS_NAMED]]
    choices = [events[:count] for count in range(len(events), 1, -1)]
    choices += [[events[0][:count]] for count in range(len(events[0]), -1, -1)]
    texts = [_text(chosen, deliveries) for chosen in choices]
    return next(filter(fits, texts), texts[-1])


def _text(events: list[list[str]], deliveries: Sequence[Delivery]) -> str:
    named = zip(events, deliveries, strict=False)
    parts = ["\n".join([*map(_inert, lines), delivery.payload["data"]["url"]]) for lines, delivery in named]
    if len(deliveries) > len(events):
        parts.append(f"And {len(deliveries) - len(events):,} more: {site_address()}/")
    return "\n\n".join(parts)


def _inert(text: str) -> str:
    """One line in which an invisible space breaks @mentions, <tags> and [masked](links), whatever the service."""
    return re.sub(r"@|<|\](?=\()", "\\g<0>\u200b", " ".join(text.split())[:LONGEST_LINE])

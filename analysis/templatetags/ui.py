"""Small pieces that every page uses. Their twins for scripts are in static/js/dom.js and format.js."""

from datetime import datetime

from django import template
from django.template.context import RequestContext
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

from analysis.models import Camera
from ml.video.notes import counted
from ml.video.wall_clock import in_words

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    sprite = static("vendor/lucide/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag(takes_context=True)
def nav_link(context: RequestContext, url_name: str, label: str, icon_name: str) -> str:
    """A link in the header, marked as current on its own page and those beneath it."""
    url, here = reverse(url_name), context.request.path
    is_current = here.startswith(url) if url != "/" else here == "/" or here.startswith(("/cameras/", "/clips/"))
    return format_html(
        '<a href="{}"{}>{}<span class="when-roomy">{}</span></a>',
        url,
        " aria-current=true" if is_current else "",
        icon(icon_name),
        label,
    )


@register.filter
def linked(text: str, url: str | None) -> str:
    return format_html('<a href="{}">{}</a>', url, text) if url else text


@register.filter
def moment(when: datetime | None) -> str:
    """A date and time, which the browser rewrites in the reader's own time zone."""
    if when is None:
        return ""
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), f"{when:%Y-%m-%d %H:%M %Z}")


@register.filter
def recording_time(when: datetime | None, camera: Camera) -> str:
    """A time on the camera's clock, which the browser rewrites in the reader's style."""
    if when is None:
        return "Time unknown"
    words = in_words(when, camera.zone)
    return format_html('<time datetime="{}" data-zone="{}">{}</time>', when.isoformat(), camera.time_zone, words)


@register.filter
def on_clock(when: datetime | None, camera: Camera) -> str:
    """The same for every reader, as a document needs."""
    return in_words(when, camera.zone) if when else "Time unknown"


@register.filter
def local_iso(when: datetime | None, camera: Camera) -> str:
    return when.astimezone(camera.zone).isoformat() if when else ""


@register.filter
def duration(seconds: float) -> str:
    """A length of time in words: 6.0 s, 4 min 10 s, 2 h 5 min."""
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "min")] if hours else [(minutes, "min"), (rest, "s")]
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count)


register.filter(counted)

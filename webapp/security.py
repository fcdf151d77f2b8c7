"""Whose failed sign-ins count together.

Failures are counted for a name at an address, so a stranger locks out nobody elsewhere. Behind a proxy or NAT all
may share one address, so a browser that has signed in as a user before also has a count of its own for that name.
"""

import ipaddress
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

COOKIE = "known_browser"
COOKIE_LIFE = timedelta(days=365)


def counted_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    name = (credentials or {}).get("username") or ""
    browser = request.get_signed_cookie(COOKIE, None, salt=name, max_age=COOKIE_LIFE)
    # No stranger can type this name to run its count up, since only the browser knows the random part.
    return f"{name} {browser}" if browser else name


def counted_address(request: HttpRequest) -> str | None:
    """The server has already put a trusted proxy's word in REMOTE_ADDR. Whoever has one IPv6 address has a /64."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64)
    return str(address)


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(request, "team/locked_out.html", {"minutes": seconds // 60}, status=429)
    response["Retry-After"] = seconds
    return response


@receiver(user_logged_in)
def _note_sign_in(request: HttpRequest, user: User, **_: Any) -> None:
    request.META["oddframe.signed_in"] = user.username


class KnownBrowserMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if name := request.META.get("oddframe.signed_in"):
            response.set_signed_cookie(
                COOKIE,
                secrets.token_hex(16),
                salt=name,
                max_age=COOKIE_LIFE,
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

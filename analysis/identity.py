"""Who is calling: a bearer token's owner, or a signed-in browser."""

import hashlib
from collections.abc import Mapping
from datetime import timedelta
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest, parse_cookie
from django.utils import timezone

from analysis.models import ApiToken

LAST_USED_PRECISION = timedelta(minutes=1)  # spares most calls a write


def token_digest(secret: str) -> str:
    """Tokens are 256 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode()).hexdigest()


def bearer_secret(authorization: str) -> str | None:
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def user_of_token(secret: str) -> User | None:
    token = ApiToken.objects.select_related("user").filter(digest=token_digest(secret), user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def identify(scope: Mapping[str, Any]) -> User | None:
    """The user behind an ASGI request or socket. A wrong token never falls back on the cookie."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    secret = bearer_secret(headers.get(b"authorization", ""))
    if secret is not None:
        return user_of_token(secret)
    request = HttpRequest()
    session_key = parse_cookie(headers.get(b"cookie", "")).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = auth.get_user(request)
    return user if isinstance(user, User) else None


user_of_scope = database_sync_to_async(identify)

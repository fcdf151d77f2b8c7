"""API tokens. Only a hash is stored, so a token is shown once."""

import secrets

from django.contrib.auth.models import User
from django.db import transaction

from analysis.identity import token_digest
from analysis.models import ApiToken
from analysis.services import audit

PREFIX = "odf_"


@transaction.atomic
def create_token(*, user: User, name: str, by: User | None = None) -> tuple[ApiToken, str]:
    secret = PREFIX + secrets.token_urlsafe(32)
    token = ApiToken.objects.create(user=user, name=name, prefix=secret[:8], digest=token_digest(secret))
    audit.record(user=by or user, action="token.created", target=f"{name} ({token.prefix}…)", owner=user.username)
    return token, secret


@transaction.atomic
def revoke_token(*, token: ApiToken, user: User) -> None:
    audit.record(user=user, action="token.revoked", target=f"{token.name} ({token.prefix}…)", owner=token.user.username)
    token.delete()

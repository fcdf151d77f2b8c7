"""Users, their passwords, and their roles on cameras."""

from typing import Any

from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from analysis.errors import Conflict
from analysis.locks import lock_camera
from analysis.models import AuditEvent, Camera, Grant
from analysis.services import audit
from analysis.services.tokens import revoke_token


class LinkTokens(PasswordResetTokenGenerator):
    """Django's tokens end with a new password, a sign-in, or after three days. These also end with a newer link."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        newest = AuditEvent.objects.filter(action="user.link_made", target=user.username).order_by("pk").last()
        return super()._make_hash_value(user, timestamp) + (f"/{newest.pk}" if newest else "")


def password_path(person: User) -> str:
    """Where they set a password."""
    code = urlsafe_base64_encode(str(person.pk).encode())
    return reverse("set-password", args=[code, LinkTokens().make_token(person)])


@transaction.atomic
def invite(*, username: str, admin: bool, user: User) -> User:
    _lock_admins()
    username = User.normalize_username(username)
    try:
        User._meta.get_field("username").run_validators(username)
    except ValidationError:
        raise ValidationError({"username": "Use letters, digits and @ . + - _ only, with no spaces."}) from None
    # SQLite folds the case of ASCII alone.
    if username.casefold() in map(str.casefold, User.objects.values_list("username", flat=True)):
        raise Conflict(f"There is already a user named “{username}”.")
    person = User.objects.create_user(username, is_superuser=admin)
    audit.record(user=user, action="user.invited", target=username, administrator=admin)
    return person


@transaction.atomic
def renew_password_link(*, person: User, user: User) -> User:
    """A password that they have goes on working until the link is used. Earlier links stop working."""
    person = User.objects.select_for_update(no_key=True).get(pk=person.pk)
    if not person.is_active:
        raise Conflict("This user is deactivated. Reactivate them first.")
    audit.record(user=user, action="user.link_made", target=person.username)
    return person


def note_new_password(*, person: User, user: User | None, how: str) -> None:
    """Wrong guesses at the old password no longer keep them out."""
    # Browsers that have signed in before are counted as "name browser", and no username holds a space.
    AccessAttempt.objects.filter(Q(username=person.username) | Q(username__startswith=f"{person.username} ")).delete()
    audit.record(user=user, action="user.password_changed", target=person.username, how=how)


@transaction.atomic
def update_user(*, person: User, user: User, admin: bool | None = None, active: bool | None = None) -> User:
    admins = _lock_admins()
    person = User.objects.select_for_update(no_key=True).get(pk=person.pk)
    before = {"administrator": person.is_superuser, "active": person.is_active}
    person.is_superuser = person.is_superuser if admin is None else admin
    person.is_active = person.is_active if active is None else active
    after = {"administrator": person.is_superuser, "active": person.is_active}
    if (
        person in admins
        and not all(after.values())
        and not any(_can_sign_in(each) for each in admins if each != person)
    ):
        raise Conflict("This is the last administrator who can sign in. Make someone else one first.")
    if before["active"] != after["active"]:
        # So no browser, token or link of theirs comes back to life when they are reactivated.
        person.set_unusable_password()
        for token in person.api_tokens.all():
            revoke_token(token=token, user=user)
    person.save()
    if changes := {name: [before[name], new] for name, new in after.items() if new != before[name]}:
        audit.record(user=user, action="user.changed", target=person.username, **changes)  # type: ignore[arg-type]
    return person


@transaction.atomic
def grant_role(*, camera: Camera, username: str, role: str, user: User) -> tuple[Grant, bool]:
    """Give the role, in place of any that they had on the camera."""
    camera = lock_camera(camera.pk)
    named = User.objects.filter(username__iexact=User.normalize_username(username))
    person = named.filter(username=username).first() or named.first()
    if person is None:
        raise ValidationError({"username": "There is no user of this name. An administrator can invite them."})
    before = camera.grants.filter(user=person).values_list("role", flat=True).first()
    grant, created = Grant.objects.update_or_create(camera=camera, user=person, defaults={"role": role})
    if role != before:
        audit.record(user=user, action="role.granted", target=person.username, camera=camera, role=[before, role])
    return grant, created


@transaction.atomic
def remove_role(*, grant: Grant, user: User) -> None:
    camera = lock_camera(grant.camera_id)
    audit.record(user=user, action="role.removed", target=grant.user.username, camera=camera, role=[grant.role, None])
    grant.delete()


def _lock_admins() -> list[User]:
    """So that two of them cannot remove each other at the same moment."""
    return list(User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True).order_by("pk"))


def _can_sign_in(person: User) -> bool:
    return bool(person.password) and person.has_usable_password()

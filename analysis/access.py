"""Who may see and change what. Every page, call and socket asks here.

What a user may not see is a 404, so that its existence stays private; what they see but may not change is a 403.
"""

from typing import Any, TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import F, Model, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from analysis.models import Camera, Clip, Grant, Incident, Role

Visitor = User | AnonymousUser
RowT = TypeVar("RowT", bound=Model)


def _roles_from(role: str) -> list[str]:
    return Role.values[Role.values.index(role) :]


def cameras_for(user: Visitor, role: str = Role.VIEWER) -> QuerySet[Camera]:
    if user.is_superuser:
        return Camera.objects.all()
    grants = Grant.objects.filter(user__pk=user.pk or 0, role__in=_roles_from(role))
    return Camera.objects.filter(pk__in=grants.values("camera"))


def visible(user: Visitor, rows: QuerySet[RowT], role: str = Role.VIEWER) -> QuerySet[RowT]:
    """Those of `rows`, which belong to cameras, on whose camera the user has at least `role`."""
    return rows if user.is_superuser else rows.filter(camera__in=cameras_for(user, role))


def to_sort(user: Visitor, rows: QuerySet[Any]) -> QuerySet[Any]:
    """The visible rows, to take one sorted page from.

    `camera_id + 0` keeps SQLite off the camera index, with which it would sort every visible row.
    """
    if user.is_superuser:
        return rows
    return rows.alias(owner=F("camera_id") + 0).filter(owner__in=cameras_for(user).values("pk"))


def role_of(user: Visitor, camera: Camera) -> str | None:
    if user.is_superuser:
        return Role.ADMIN
    return camera.grants.filter(user__pk=user.pk or 0).values_list("role", flat=True).first()


def can(user: Visitor, camera: Camera, role: str) -> bool:
    return role_of(user, camera) in _roles_from(role)


def require(user: Visitor, camera: Camera, role: str) -> None:
    if not can(user, camera, role):
        raise PermissionDenied(f"This needs the {role} role on the camera.")


def require_on_all(user: Visitor, rows: QuerySet[RowT], ids: list[int], role: str) -> None:
    wanted = visible(user, rows).filter(pk__in=ids)
    if wanted.count() < len(ids):
        raise Http404
    for camera in Camera.objects.filter(pk__in=wanted.values("camera")):
        require(user, camera, role)


def require_administrator(user: Visitor) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only an administrator of the whole site can do this.")


def role_to_upload(purpose: str) -> str:
    """Normal footage changes what the camera learns, so it takes more trust."""
    return Role.ADMIN if purpose == Clip.Purpose.NORMAL else Role.REVIEWER


def camera_for(user: Visitor, pk: int, role: str = Role.VIEWER) -> Camera:
    camera = get_object_or_404(cameras_for(user), pk=pk)
    require(user, camera, role)
    return camera


def clip_for(user: Visitor, pk: int, role: str = Role.VIEWER) -> Clip:
    clip = get_object_or_404(visible(user, Clip.objects.select_related("camera")), pk=pk)
    require(user, clip.camera, role)
    return clip


def incident_for(user: Visitor, pk: int, role: str = Role.VIEWER) -> Incident:
    """The incident of this id, or the one that it has since joined."""
    incident = get_object_or_404(visible(user, Incident.objects.known_as(pk).select_related("camera")))
    require(user, incident.camera, role)
    return incident

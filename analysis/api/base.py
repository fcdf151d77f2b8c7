"""What the API's views and serializers share."""

import math
from datetime import UTC, datetime
from typing import Any, cast

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.forms import IntegerField as IntegerFormField
from django.http import HttpResponse
from django.utils.cache import patch_cache_control
from django_filters import IsoDateTimeFilter, NumberFilter
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from analysis import access
from analysis.models import Camera, Role

MAX_ID = 2**63 - 1
# Near the ends of the calendar, a change of time zone overflows.
SANE_MOMENT = [MinValueValidator(datetime(1900, 1, 1, tzinfo=UTC)), MaxValueValidator(datetime(2200, 1, 1, tzinfo=UTC))]


class ApiViewSet(viewsets.GenericViewSet):
    lookup_value_regex = "[0-9]{1,18}"
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def read_body(self, serializer: type[serializers.BaseSerializer], **options: Any) -> dict[str, Any]:
        return self._valid(serializer(data=self.request.data, context=self.get_serializer_context(), **options))

    def read_query(self, serializer: type[serializers.BaseSerializer]) -> dict[str, Any]:
        return self._valid(serializer(data=self.request.query_params.dict()))

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        """Query filters apply to lists only, not to fetching one row by its id."""
        return queryset if self.detail else super().filter_queryset(queryset)

    def _valid(self, serializer: serializers.BaseSerializer) -> dict[str, Any]:
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class IsAdministrator(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        if request.user.is_authenticated:
            access.require_administrator(request.user)
        return request.user.is_authenticated


class AdministratorViewSet(ApiViewSet):
    permission_classes = [IsAdministrator]


class CameraScopedViewSet(ApiViewSet):
    """Rows that belong to a camera: a viewer reads them, and changing one takes `write_role`."""

    write_role: str = Role.ADMIN

    def get_queryset(self) -> QuerySet[Any]:
        return access.visible(self.request.user, super().get_queryset())

    def get_object(self) -> Any:
        row = super().get_object()
        if self.request.method not in SAFE_METHODS:
            access.require(self.user, row if isinstance(row, Camera) else row.camera, self.role_to_change(row))
        return row

    def role_to_change(self, row: Any) -> str:
        return self.write_role


class Number(serializers.FloatField):
    """A float that is not infinite or NaN."""

    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not math.isfinite(value):
            self.fail("invalid")
        return value


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **options)


@extend_schema_field({"type": "integer", "minimum": 0, "maximum": MAX_ID})
class IdFilter(NumberFilter):
    field_class = IntegerFormField

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=MAX_ID, **options)  # past these, a lookup by foreign key overflows


class MomentFilter(IsoDateTimeFilter):
    def __init__(self, field_name: str, lookup_expr: str) -> None:
        super().__init__(field_name, lookup_expr, validators=SANE_MOMENT)


def cached(response: HttpResponse, seconds: int = 3600) -> HttpResponse:
    """For pictures whose address changes when they do."""
    patch_cache_control(response, private=True, max_age=seconds)
    return response

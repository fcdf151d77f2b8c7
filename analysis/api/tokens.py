"""API tokens: one's own, and for administrators everyone's."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters.rest_framework import ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api.base import ApiViewSet, Id, IdFilter
from analysis.errors import Conflict
from analysis.models import ApiToken
from analysis.services import tokens


class TokenSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username")

    class Meta:
        model = ApiToken
        read_only_fields = ["id", "name", "prefix", "user", "created_at", "last_used_at"]
        fields = [*read_only_fields, "username"]


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class NewTokenSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    user = Id(required=False, help_text="For administrators: whom it acts as. By default, you.")


class TokenFilter(FilterSet):
    user = IdFilter(help_text="For administrators: this user's tokens instead of your own.")
    everyone = ChoiceFilter(
        choices=[("true", "true")], method=lambda rows, *_: rows, help_text="For administrators: all users' tokens."
    )

    def filter_queryset(self, queryset: QuerySet[ApiToken]) -> QuerySet[Any]:
        if not any(self.form.cleaned_data.values()):
            queryset = queryset.filter(user=self.request.user)
        return super().filter_queryset(queryset)


class TokenViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = ApiToken.objects.select_related("user")
    serializer_class = TokenSerializer
    filterset_class = TokenFilter

    def get_queryset(self) -> QuerySet[ApiToken]:
        return self.queryset.all() if self.user.is_superuser else self.queryset.filter(user__pk=self.user.pk or 0)

    @extend_schema(request=NewTokenSerializer, responses={201: IssuedTokenSerializer})
    def create(self, request: Request) -> Response:
        given = self.read_body(NewTokenSerializer)
        token, secret = tokens.create_token(user=self._owner(given.get("user")), name=given["name"], by=self.user)
        return Response({**TokenSerializer(token).data, "token": secret}, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: ApiToken) -> None:
        tokens.revoke_token(token=instance, user=self.user)

    def _owner(self, pk: int | None) -> User:
        if pk in (None, self.user.pk):
            return self.user
        access.require_administrator(self.user)
        owner = get_object_or_404(User, pk=pk)
        if not owner.is_active:
            raise Conflict("This user is deactivated. Reactivate them first.")
        return owner

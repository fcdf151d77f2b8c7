"""One's own API tokens."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.api.base import ApiViewSet
from analysis.models import ApiToken
from analysis.services import tokens


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        read_only_fields = ["id", "prefix", "created_at", "last_used_at"]
        fields = [*read_only_fields, "name"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class TokenViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = ApiToken.objects.all()
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return ApiToken.objects.filter(user__pk=self.user.pk or 0)

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        token, secret = tokens.create_token(user=self.user, **self.read_body(TokenSerializer))
        return Response({**TokenSerializer(token).data, "token": secret}, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: ApiToken) -> None:
        tokens.revoke_token(token=instance, user=self.user)

"""Users, and their roles on cameras."""

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django_filters.rest_framework import CharFilter, ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api.base import AdministratorViewSet, CameraScopedViewSet, Id, IdFilter
from analysis.models import Grant, Role
from analysis.services import people

LINK_HELP = "Pass it on to them. It sets their password, once, within three days. It ends earlier links."


class UserSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    admin = serializers.BooleanField(source="is_superuser", help_text="Runs the site, with every role on every camera.")
    active = serializers.BooleanField(source="is_active")
    has_password = serializers.BooleanField(source="has_usable_password")
    created_at = serializers.DateTimeField(source="date_joined")
    signed_in_at = serializers.DateTimeField(source="last_login", allow_null=True)


class InvitedUserSerializer(UserSerializer):
    link = serializers.CharField(help_text=LINK_HELP)


class InvitationSerializer(serializers.Serializer):
    username = serializers.CharField(max_length=150)
    admin = serializers.BooleanField(default=False)


class UserChangeSerializer(serializers.Serializer):
    admin = serializers.BooleanField()
    active = serializers.BooleanField(help_text="False ends their password, sign-ins and tokens for good.")


class UserFilter(FilterSet):
    username = CharFilter(lookup_expr="iexact", max_length=150)


class UserViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, AdministratorViewSet):
    queryset = User.objects.all()
    serializer_class = UserSerializer
    filterset_class = UserFilter
    ordering = "id"
    ordering_fields = ("id", "username")

    @extend_schema(request=InvitationSerializer, responses={201: InvitedUserSerializer})
    def create(self, request: Request) -> Response:
        """Invites someone. They see no camera until they are given a role on it."""
        person = people.invite(user=self.user, **self.read_body(InvitationSerializer))
        return Response({**UserSerializer(person).data, "link": self._link(person)}, status.HTTP_201_CREATED)

    @extend_schema(request=UserChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """409 if it would leave no administrator who can sign in."""
        person, changes = self.get_object(), self.read_body(UserChangeSerializer, partial=True)
        return Response(UserSerializer(people.update_user(person=person, user=self.user, **changes)).data)

    @extend_schema(
        request=None, responses=inline_serializer("PasswordLink", {"link": serializers.CharField(help_text=LINK_HELP)})
    )
    @action(["post"], detail=True, url_path="password-link")
    def password_link(self, request: Request, pk: str) -> Response:
        """For a lost invitation or a forgotten password."""
        return Response({"link": self._link(people.renew_password_link(person=self.get_object(), user=self.user))})

    @action(["get"], detail=False, permission_classes=[IsAuthenticated])
    def me(self, request: Request) -> Response:
        """Whoever is calling."""
        return Response(UserSerializer(self.user).data)

    def _link(self, person: User) -> str:
        path = people.password_path(person)
        # With no public address set, the one by which the caller got here is likelier to work than this machine's own.
        if settings.PUBLIC_URL.startswith("http://127.0.0.1:"):
            return self.request.build_absolute_uri(path)
        return settings.PUBLIC_URL + path


class GrantSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username")

    class Meta:
        model = Grant
        read_only_fields = ["id", "camera", "user", "role"]
        fields = [*read_only_fields, "username"]


class NewGrantSerializer(serializers.Serializer):
    camera = Id()
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(Role.choices)


class GrantFilter(FilterSet):
    camera = IdFilter()
    user = IdFilter()
    role = ChoiceFilter(choices=Role.choices)


class GrantViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, CameraScopedViewSet):
    """Roles on the cameras of which you are an admin."""

    queryset = Grant.objects.select_related("user")
    serializer_class = GrantSerializer
    filterset_class = GrantFilter

    def get_queryset(self) -> QuerySet[Grant]:
        return access.visible(self.request.user, self.queryset.all(), Role.ADMIN)

    @extend_schema(request=NewGrantSerializer, responses={201: GrantSerializer, 200: GrantSerializer})
    def create(self, request: Request) -> Response:
        """Gives a role. If the user has one on this camera already, it is replaced and the answer is 200."""
        given = self.read_body(NewGrantSerializer)
        camera = access.camera_for(self.user, given.pop("camera"), Role.ADMIN)
        grant, created = people.grant_role(camera=camera, user=self.user, **given)
        return Response(GrantSerializer(grant).data, status.HTTP_201_CREATED if created else status.HTTP_200_OK)

    def perform_destroy(self, instance: Grant) -> None:
        people.remove_role(grant=instance, user=self.user)

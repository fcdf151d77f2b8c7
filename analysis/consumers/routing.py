from channels.routing import URLRouter
from django.urls import path, re_path

from analysis.consumers.base import NoSuchSocket
from analysis.consumers.clip import ClipConsumer
from analysis.consumers.events import EventsConsumer
from analysis.consumers.wall import WallConsumer

websocket_urlpatterns = [
    re_path(r"^ws/clips/(?P<pk>[0-9]{1,18})/$", ClipConsumer.as_asgi()),
    path("ws/events/", EventsConsumer.as_asgi()),
    path("ws/wall/", WallConsumer.as_asgi()),
]

application = URLRouter([*websocket_urlpatterns, re_path("", NoSuchSocket.as_asgi())])  # type: ignore[list-item]

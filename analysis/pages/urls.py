from django.urls import include, path

from analysis.pages import camera_tuning
from analysis.pages.camera_clips import clips_page
from analysis.pages.camera_timeline import timeline_page
from analysis.pages.clip import clip_page
from analysis.pages.dashboard import dashboard_page
from analysis.pages.incident import alert_picture, incident_page
from analysis.pages.queue import queue_page
from analysis.pages.search import search_page
from analysis.pages.summary import summary_page
from analysis.pages.wall import wall_page

urlpatterns = [
    path("", dashboard_page, name="dashboard"),
    path("cameras/<int:pk>/", timeline_page, name="camera"),
    path("cameras/<int:pk>/clips/", clips_page, name="camera-clips"),
    path("cameras/<int:pk>/sensitivity/", camera_tuning.sensitivity_page, name="camera-sensitivity"),
    path("cameras/<int:pk>/zones/", camera_tuning.zones_page, name="camera-zones"),
    path("cameras/<int:pk>/model/", camera_tuning.model_page, name="camera-model"),
    path("cameras/<int:pk>/settings/", camera_tuning.settings_page, name="camera-settings"),
    path("clips/<int:pk>/", clip_page, name="clip"),
    path("incidents/<int:pk>/", incident_page, name="incident"),
    path("pictures/<str:token>.jpg", alert_picture, name="alert-picture"),
    path("search/", search_page, name="search"),
    path("queue/", queue_page, name="queue"),
    path("summary/", summary_page, name="summary"),
    path("wall/", wall_page, name="wall"),
    path("", include("analysis.pages.team.urls")),
]

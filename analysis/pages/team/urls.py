from django.urls import path

from analysis.api.monitoring import MetricsView
from analysis.pages.team import alerts, audit, people, status

urlpatterns = [
    path("status/", status.status_page, name="status"),
    path("metrics", MetricsView.as_view(), name="metrics"),
    path("alerts/", alerts.destinations_page, name="alerts"),
    path("alerts/log/", alerts.log_page, name="alert-log"),
    path("people/", people.people_page, name="people"),
    path("people/<int:pk>/", people.person_page, name="person"),
    path("people/tokens/", people.tokens_page, name="all-tokens"),
    path("cameras/<int:pk>/access/", people.camera_access_page, name="camera-access"),
    path("audit/", audit.audit_page, name="audit"),
]

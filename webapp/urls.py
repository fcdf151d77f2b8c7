from django.urls import include, path

from webapp.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include("analysis.api.urls")),
    path("accounts/", include("webapp.accounts.urls")),
    path("", include("analysis.pages.urls")),
]

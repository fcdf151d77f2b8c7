from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from analysis.api.alerts import DeliveryViewSet, DestinationViewSet
from analysis.api.audit import AuditViewSet
from analysis.api.cameras import CameraViewSet, DemoViewSet
from analysis.api.clip_media import ClipMediaViewSet
from analysis.api.clip_scores import ClipScoresViewSet
from analysis.api.clips import ClipViewSet
from analysis.api.errors import no_such_call
from analysis.api.evidence import EvidenceViewSet, IncidentEvidenceViewSet, StretchEvidenceViewSet
from analysis.api.exports import IncidentExport, SegmentExport
from analysis.api.incidents import IncidentViewSet
from analysis.api.jobs import JobViewSet
from analysis.api.monitoring import StatusView
from analysis.api.people import GrantViewSet, UserViewSet
from analysis.api.period_summary import ScheduleViewSet, SummaryViewSet
from analysis.api.reference import ReferencePage, SchemaView
from analysis.api.search import SearchViewSet, TrackViewSet
from analysis.api.segments import SegmentViewSet
from analysis.api.sources import SourceViewSet
from analysis.api.timeline import CameraTimelineViewSet
from analysis.api.tokens import TokenViewSet
from analysis.api.versions import ModelVersionViewSet

router = SimpleRouter()
router.register("cameras", CameraViewSet, "camera")
router.register("cameras", SourceViewSet, "camera-source")
router.register("cameras", CameraTimelineViewSet, "camera-clock")
router.register("demo", DemoViewSet, "demo")
router.register("models", ModelVersionViewSet, "model")
router.register("clips", ClipViewSet, "clip")
router.register("clips", ClipScoresViewSet, "clip-result")
router.register("clips", ClipMediaViewSet, "clip-media")
router.register("incidents", IncidentViewSet, "incident")
router.register("segments", SegmentViewSet, "segment")
router.register("incidents", IncidentEvidenceViewSet, "incident-export")
router.register("cameras", StretchEvidenceViewSet, "camera-export")
router.register("evidence", EvidenceViewSet, "evidence")
router.register("summary-schedules", ScheduleViewSet, "summary-schedule")
router.register("tracks", TrackViewSet, "track")
router.register("jobs", JobViewSet, "job")
router.register("tokens", TokenViewSet, "token")
router.register("users", UserViewSet, "user")
router.register("grants", GrantViewSet, "grant")
router.register("audit", AuditViewSet, "audit-event")
router.register("destinations", DestinationViewSet, "destination")
router.register("deliveries", DeliveryViewSet, "delivery")

urlpatterns = [
    path("schema/", SchemaView.as_view(), name="schema"),
    path("docs/", ReferencePage.as_view(), name="api-docs"),
    path("summary/", SummaryViewSet.as_view({"get": "summary"}), name="period-summary"),
    path("search/", SearchViewSet.as_view({"get": "find"}, detail=False), name="search-tracks"),
    path("status/", StatusView.as_view(), name="site-status"),
    *(
        path(
            f"{view.table}/export.{form}",
            view.as_view({"get": f"as_{form}"}, detail=False),
            name=f"{view.table}-{form}",
        )
        for view in (IncidentExport, SegmentExport)
        for form in ("csv", "json")
    ),
    *router.urls,
    re_path("", no_such_call),
]

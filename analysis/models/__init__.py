from analysis.models.alert import AlertEvent, Delivery, Destination
from analysis.models.camera import Camera, FormerView, ModelVersion, TrainingClip
from analysis.models.clip import Clip, Curve, LiveScores
from analysis.models.incident import Incident, MergedIncident, Sighting
from analysis.models.job import Job, Trash, Worker
from analysis.models.learning import Excerpt, Pile
from analysis.models.people import ApiToken, AuditEvent, Grant, Role
from analysis.models.reports import Evidence, SummarySchedule
from analysis.models.segment import Edit, Segment, Verdict
from analysis.models.source import Source, WatchedFile
from analysis.models.track import Track, TrackPack
from analysis.models.upload import Removal, Upload

__all__ = [
    "AlertEvent",
    "ApiToken",
    "AuditEvent",
    "Camera",
    "Clip",
    "Curve",
    "Delivery",
    "Destination",
    "Edit",
    "Evidence",
    "Excerpt",
    "FormerView",
    "Grant",
    "Incident",
    "Job",
    "LiveScores",
    "MergedIncident",
    "ModelVersion",
    "Pile",
    "Removal",
    "Role",
    "Segment",
    "Sighting",
    "Source",
    "SummarySchedule",
    "Track",
    "TrackPack",
    "TrainingClip",
    "Trash",
    "Upload",
    "Verdict",
    "WatchedFile",
    "Worker",
]

from analysis.models.camera import Camera, ModelVersion
from analysis.models.clip import Clip, Curve, LiveScores
from analysis.models.job import Job, Trash, Worker
from analysis.models.people import ApiToken, AuditEvent, Grant, Role
from analysis.models.segment import Segment, Verdict
from analysis.models.upload import Upload

__all__ = [
    "ApiToken",
    "AuditEvent",
    "Camera",
    "Clip",
    "Curve",
    "Grant",
    "Job",
    "LiveScores",
    "ModelVersion",
    "Role",
    "Segment",
    "Trash",
    "Upload",
    "Verdict",
    "Worker",
]

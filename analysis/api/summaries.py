"""What the reference says of each call in one line, and what "Try it out" starts from. Keys are operation ids."""

from typing import Any

SUMMARIES = {
    "audit_list": "List who did what",
    "cameras_list": "List your cameras",
    "cameras_create": "Create a camera",
    "cameras_retrieve": "Get a camera's settings and state",
    "cameras_partial_update": "Change a camera's settings",
    "cameras_correct_times_create": "Correct the recording times of many clips",
    "cameras_destroy": "Delete a camera and all its footage",
    "cameras_accept_view_create": "Accept and learn a camera's new view",
    "cameras_dismiss_notice_create": "Dismiss one of a camera's notices",
    "cameras_motion_map_retrieve": "Get a camera's map of normal motion",
    "cameras_poster_retrieve": "Get a picture of a camera's view",
    "cameras_sensitivity_retrieve": "Preview an alarm budget",
    "cameras_train_create": "Train a new model",
    "cameras_trend_retrieve": "Get a camera's alarms by day",
    "cameras_zones_preview_create": "Find the confirmed incidents that zones would cover",
    "clips_list": "List clips",
    "clips_create": "Upload a clip",
    "clips_retrieve": "Get a clip's facts and state",
    "clips_partial_update": "Change a clip's name, purpose or recording time",
    "clips_destroy": "Delete a clip and its verdicts",
    "clips_cancel_create": "Cancel the work on a clip",
    "clips_retry_create": "Try a failed clip again",
    "clips_curves_retrieve": "List the scorers compared on a clip",
    "clips_curves_create": "Compare another scorer on a clip",
    "clips_frame_retrieve": "Get one frame as a picture",
    "clips_original_retrieve": "Download the original file",
    "clips_overlay_retrieve": "Get the boxes to draw over a stretch",
    "clips_poster_retrieve": "Get a picture of a clip",
    "clips_scores_retrieve": "Get a clip's whole result",
    "clips_timeline_retrieve": "Get scores to plot",
    "clips_video_retrieve": "Get a clip as playable video",
    "deliveries_list": "List the alerts sent and waiting",
    "deliveries_retrieve": "Get a delivery and its message",
    "deliveries_retry_create": "Send an alert again",
    "demo_create": "Create the demo camera",
    "destinations_list": "List where alerts go",
    "destinations_create": "Add a destination for alerts",
    "destinations_retrieve": "Get a destination",
    "destinations_partial_update": "Change, pause or resume a destination",
    "destinations_destroy": "Delete a destination and its log",
    "destinations_secret_create": "Replace a webhook's signing secret",
    "destinations_test_create": "Send a test alert",
    "grants_list": "List who has which role",
    "grants_create": "Give someone a role on a camera",
    "grants_destroy": "Take a role away",
    "jobs_list": "List background jobs",
    "jobs_retrieve": "Get a job's state",
    "jobs_cancel_create": "Cancel a job",
    "jobs_retry_create": "Try a failed or cancelled job again",
    "models_list": "List model versions",
    "models_retrieve": "Get a model version",
    "models_activate_create": "Put a model in force",
    "segments_list": "List segments, such as the review queue",
    "segments_count_retrieve": "Count segments",
    "segments_create": "Mark a missed incident",
    "segments_retrieve": "Get a segment",
    "segments_partial_update": "Move a segment's edges",
    "segments_destroy": "Remove a reviewer's mark",
    "segments_preview_retrieve": "Get a short preview of a segment",
    "segments_thumbnail_retrieve": "Get a picture of a segment",
    "segments_video_retrieve": "Download a segment with its boxes",
    "segments_verdict_update": "Give a verdict",
    "segments_verdict_destroy": "Take a verdict back",
    "segments_verdicts_create": "Give many segments a verdict",
    "segments_undo_create": "Undo your own changes to segments",
    "segments_export_csv": "Export segments as CSV",
    "segments_export_json": "Export segments as JSON",
    "status_retrieve": "Get the state of workers and queues",
    "tokens_list": "List API tokens",
    "tokens_create": "Create an API token",
    "tokens_destroy": "Revoke an API token",
    "uploads_abilities": "Ask what resumable uploads support",
    "uploads_create": "Begin a resumable upload",
    "uploads_state": "Ask how much of an upload has arrived",
    "uploads_append": "Send more of an upload",
    "uploads_destroy": "Give an upload up",
    "users_list": "List users",
    "users_create": "Invite a user",
    "users_retrieve": "Get a user",
    "users_me_retrieve": "Get the calling user",
    "users_partial_update": "Make or remove an administrator, or deactivate a user",
    "users_password_link_create": "Make a link that sets a user's password",
}

# Without one, Swagger UI makes up a value for every optional field, and the call would store them all.
BODIES: dict[str, dict[str, Any]] = {
    "cameras_accept_view_create": {},
    "cameras_dismiss_notice_create": {"notice": "moved"},
    "cameras_create": {"name": "North gate"},
    "cameras_correct_times_create": {"clips": [1], "clock_offset": None},
    "cameras_partial_update": {"alarm_budget": 5},
    "cameras_zones_preview_create": {"zones": [[[0, 0], [0.5, 0], [0.5, 0.2], [0, 0.2]]]},
    "clips_partial_update": {"name": "Van at the gate.mp4"},
    "clips_curves_create": {"scorer": "graph"},
    "destinations_create": {"name": "Front desk", "kind": "webhook", "url": "https://example.org/oddframe"},
    "destinations_partial_update": {"name": "Night desk"},
    "grants_create": {"camera": 1, "username": "ann", "role": "viewer"},
    "segments_create": {"clip": 1, "start": 1, "end": 2.5},
    "segments_partial_update": {"start": 1, "end": 2.5},
    "segments_verdict_update": {"verdict": "confirmed"},
    "segments_verdicts_create": {"verdict": "confirmed", "segments": [{"id": 1}]},
    "segments_undo_create": {"segments": [{"id": 1, "revision": 1}]},
    "tokens_create": {"name": "Nightly import"},
    "users_create": {"username": "ann"},
    "users_partial_update": {"active": True},
}
FORMS: dict[str, dict[str, Any]] = {"clips_create": {"camera": 1, "recorded_at": "", "folder": ""}}


def add_summaries(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for path in result["paths"].values():
        for operation in path.values():
            name, content = operation["operationId"], operation.get("requestBody", {}).get("content", {})
            if name in SUMMARIES:
                operation["summary"] = SUMMARIES[name]
            if name in BODIES:
                content["application/json"]["example"] = BODIES[name]
            if name in FORMS:
                form = content["multipart/form-data"]["schema"]["$ref"].rpartition("/")[2]
                for field, example in FORMS[name].items():
                    result["components"]["schemas"][form]["properties"][field]["example"] = example
    return result

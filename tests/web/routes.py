"""Who may use each route. A route that is missing here fails the walk, so that none is added without a decision."""

from dataclasses import dataclass, field

# Each is allowed all that those before it are. The outsider is the admin of another camera.
CAST = ("stranger", "outsider", "viewer", "reviewer", "camera_admin", "admin")
ANYONE, SIGNED_IN, VIEWER, REVIEWER, CAMERA_ADMIN, ADMIN = CAST


@dataclass
class Rule:
    least: str
    body: dict = field(default_factory=dict)  # or the query of a GET
    hidden: bool = False  # those refused are told 404, even if they see the camera
    also: tuple = ()  # allowed out of order
    statuses: tuple = (200, 201, 202, 204)


ANY_CAMERAS_ADMIN = Rule(CAMERA_ADMIN, also=("outsider",))
REDIRECT, CONFLICT = (302,), (409,)


def page_rules():
    """By the name of the URL."""
    return {
        "healthz": {"GET": Rule(ANYONE)},
        "login": {"GET": Rule(ANYONE), "POST": Rule(ANYONE)},
        "logout": {"POST": Rule(SIGNED_IN, statuses=REDIRECT)},
        "set-password": {"GET": Rule(ANYONE), "POST": Rule(ANYONE)},
        "change-password": {"GET": Rule(SIGNED_IN), "POST": Rule(SIGNED_IN)},
        **{name: {"GET": Rule(SIGNED_IN)} for name in ("dashboard", "search", "queue", "wall", "tokens", "metrics")},
        **{name: {"GET": Rule(VIEWER)} for name in ("camera", "camera-sensitivity", "camera-zones", "camera-model")},
        **{name: {"GET": Rule(VIEWER)} for name in ("camera-clips", "clip")},
        **{name: {"GET": Rule(CAMERA_ADMIN)} for name in ("camera-settings", "camera-access")},
        "alert-picture": {"GET": Rule(ANYONE, statuses=(404,))},  # without its signature
        "summary": {"GET": Rule(SIGNED_IN, {"after": "2026-03-07T00:00", "before": "2026-03-08T00:00"})},
        "incident": {"GET": Rule(VIEWER, statuses=REDIRECT)},
        "audit": {"GET": ANY_CAMERAS_ADMIN},
        **{name: {"GET": Rule(ADMIN)} for name in ("status", "alerts", "alert-log", "people", "person", "all-tokens")},
    }


def call_rules(ids, hook, file):
    """By the path under /api/v1/."""
    camera, revision = ids["cameras"], {"revision": 0}
    morning = {"after": "2026-03-07T06:00", "before": "2026-03-07T12:00"}
    lists = ("cameras", "clips", "incidents", "segments", "models", "jobs", "tokens", "grants", "audit")
    open_to_all = ("schema/", "docs/", "users/me/")
    open_to_all += tuple(
        f"{name}/{end}" for name in ("incidents", "segments") for end in ("count/", "export.csv", "export.json")
    )
    seen_by_viewers = {
        "cameras": ("", "poster/", "trend/", "timeline/", "playlist/", "skip/"),
        "clips": ("", "scores/", "timeline/", "overlay/", "curves/", "video/", "original/", "poster/", "frame/"),
        "incidents": ("", "picture/"),
        "segments": ("", "thumbnail/", "preview/", "video/"),
        "evidence": ("", "zip/"),
        "tracks": ("", "picture/"),
        "models": ("",),
        "jobs": ("",),
    }
    for_admins = ("status/", "users/", "destinations/", "deliveries/")
    rules = {
        **{("GET", f"{name}/"): Rule(SIGNED_IN) for name in lists},
        **{("GET", path): Rule(SIGNED_IN) for path in open_to_all},
        **{("GET", f"{name}/{{id}}/{end}"): Rule(VIEWER) for name, ends in seen_by_viewers.items() for end in ends},
        **{("GET", path): Rule(ADMIN) for path in (*for_admins, *(f"{path}{{id}}/" for path in for_admins[1:]))},
        ("GET", "cameras/{id}/sensitivity/"): Rule(VIEWER, {"budget": 5}),
        ("GET", "cameras/{id}/motion-map/"): Rule(VIEWER, statuses=CONFLICT),  # this scorer has none
        ("GET", "cameras/{id}/room/"): Rule(VIEWER, statuses=CONFLICT),  # it has no source
        ("POST", "cameras/{id}/stream-preview/"): Rule(ADMIN, {"stream_url": "no address"}, statuses=(400,)),
        ("POST", "cameras/"): Rule(ADMIN, {"name": "New"}),
        ("POST", "demo/"): Rule(ADMIN),
        ("PATCH", "cameras/{id}/"): Rule(CAMERA_ADMIN, {"alarm_budget": 5}),
        ("DELETE", "cameras/{id}/"): Rule(CAMERA_ADMIN),
        ("POST", "cameras/{id}/correct-times/"): Rule(CAMERA_ADMIN, {"clips": [ids["clips"]], "clock_offset": 5}),
        ("POST", "cameras/{id}/train/"): Rule(CAMERA_ADMIN),
        ("POST", "cameras/{id}/accept-view/"): Rule(CAMERA_ADMIN, statuses=CONFLICT),  # its view has not changed
        ("POST", "cameras/{id}/dismiss-notice/"): Rule(CAMERA_ADMIN, {"notice": "moved"}),
        ("POST", "cameras/{id}/zones-preview/"): Rule(CAMERA_ADMIN, {"zones": []}),
        ("POST", "models/{id}/activate/"): Rule(CAMERA_ADMIN),
        ("POST", "clips/"): Rule(REVIEWER, {"camera": camera, "file": file}),
        ("PATCH", "clips/{id}/"): Rule(CAMERA_ADMIN, {"name": "New"}),
        ("DELETE", "clips/{id}/"): Rule(CAMERA_ADMIN),
        ("POST", "clips/{id}/curves/"): Rule(REVIEWER, {"scorer": "graph"}),
        **{
            ("POST", f"{name}/{{id}}/{deed}/"): Rule(REVIEWER, statuses=CONFLICT)  # they are finished
            for name in ("clips", "jobs")
            for deed in ("cancel", "retry")
        },
        ("PUT", "incidents/{id}/verdict/"): Rule(REVIEWER, {"verdict": "confirmed", **revision}),
        ("DELETE", "incidents/{id}/verdict/"): Rule(REVIEWER, revision),
        ("POST", "incidents/verdicts/"): Rule(
            REVIEWER, {"verdict": "confirmed", "incidents": [{"id": ids["incidents"], **revision}]}
        ),
        ("POST", "incidents/undo/"): Rule(SIGNED_IN, {"incidents": [{"id": ids["incidents"], **revision}]}),
        ("GET", "search/"): Rule(SIGNED_IN),
        ("POST", "tracks/{id}/mark/"): Rule(REVIEWER),
        ("POST", "segments/"): Rule(REVIEWER, {"clip": ids["clips"], "start": 1, "end": 2}),
        ("PATCH", "segments/{id}/"): Rule(REVIEWER, {"end": 1, **revision}),
        ("DELETE", "segments/{id}/"): Rule(REVIEWER, revision),
        ("PUT", "segments/{id}/verdict/"): Rule(REVIEWER, {"verdict": "confirmed", **revision}),
        ("DELETE", "segments/{id}/verdict/"): Rule(REVIEWER, revision),
        ("POST", "segments/verdicts/"): Rule(
            REVIEWER, {"verdict": "confirmed", "segments": [{"id": ids["segments"], **revision}]}
        ),
        ("POST", "segments/undo/"): Rule(SIGNED_IN, {"segments": [{"id": ids["segments"], **revision}]}),  # their own
        ("POST", "incidents/{id}/evidence/"): Rule(VIEWER),
        ("POST", "cameras/{id}/evidence/"): Rule(VIEWER, morning),
        ("GET", "evidence/"): Rule(SIGNED_IN),
        ("DELETE", "evidence/{id}/"): Rule(CAMERA_ADMIN),  # it is another's
        ("GET", "summary/"): Rule(SIGNED_IN, morning),
        ("GET", "summary-schedules/"): Rule(ADMIN),
        ("POST", "summary-schedules/"): Rule(
            ADMIN, {"destination": ids["destinations"], "weekdays": [0], "time": "08:00"}
        ),
        ("DELETE", "summary-schedules/{id}/"): Rule(ADMIN),
        ("POST", "tokens/"): Rule(SIGNED_IN, {"name": "New"}),
        ("DELETE", "tokens/{id}/"): Rule(ADMIN, hidden=True),  # it is another's
        ("POST", "grants/"): Rule(CAMERA_ADMIN, {"camera": camera, "username": "outsider", "role": "admin"}),
        ("DELETE", "grants/{id}/"): Rule(CAMERA_ADMIN, hidden=True),
        ("POST", "users/"): Rule(ADMIN, {"username": "new"}),
        ("PATCH", "users/{id}/"): Rule(ADMIN, {"admin": True}),
        ("POST", "users/{id}/password-link/"): Rule(ADMIN),
        ("POST", "destinations/"): Rule(ADMIN, {"name": "New", "url": hook}),
        ("PATCH", "destinations/{id}/"): Rule(ADMIN, {"url": hook}),
        ("DELETE", "destinations/{id}/"): Rule(ADMIN),
        ("POST", "destinations/{id}/test/"): Rule(ADMIN),
        ("POST", "destinations/{id}/secret/"): Rule(ADMIN),
        ("POST", "deliveries/{id}/retry/"): Rule(ADMIN),
        ("GET", ""): Rule(ANYONE, statuses=(404,)),  # whatever is no call
    }
    by_path = {}
    for (method, path), rule in rules.items():
        by_path.setdefault(path, {})[method] = rule
    return by_path


SOCKETS = {"ws/clips/{id}/": VIEWER, "ws/events/": SIGNED_IN, "ws/wall/": SIGNED_IN}
# An upload that has begun is its sender's alone.
TUS_CALLS = {"uploads/": {"OPTIONS": ANYONE, "POST": REVIEWER}, "uploads/{id}/": ("HEAD", "PATCH", "DELETE")}

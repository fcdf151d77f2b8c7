"""One of everything that has an address, on one camera, made by the real pipeline."""

from django.contrib.auth.models import User

from analysis.jobs.runner import run_pending
from analysis.models import Clip, Grant, Job
from analysis.services.tokens import create_token
from tests.alerting import add
from tests.clips import fast_mover, walkway
from tests.results import upload
from tests.searching import add_tracks, entry

PRIVATE = "Private"  # in the name of each
RECORDED_AT = "2026-03-07T10:01:00"


def furnish(admin, camera, receiver, folder, scorer):
    """Returns the ids, by the name of their collection in the API."""
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"name": f"{PRIVATE} camera", "scorer": scorer})
    destination = add(admin, receiver.url, name=f"{PRIVATE} desk")["id"]
    upload(admin, camera, walkway(folder / f"{PRIVATE} normal.mp4"), purpose="normal")
    clip = upload(admin, camera, fast_mover(folder / f"{PRIVATE} clip.mp4", seconds=4), recorded_at=RECORDED_AT).json()[
        "id"
    ]
    run_pending()
    mark = admin.post("/api/v1/segments/", {"clip": clip, "start": 0, "end": 0.5, "note": f"{PRIVATE} note"}).json()
    run_pending()
    schedule = {"destination": destination, "weekdays": [6], "time": "09:30"}
    person = User.objects.create(username=f"{PRIVATE}-person")
    return {
        "cameras": camera.pk,
        "clips": clip,
        "incidents": mark["incident"],
        "segments": mark["id"],
        "tracks": add_tracks(Clip.objects.get(pk=clip), [entry()])[0].pk,
        "models": camera.versions.earliest("pk").pk,
        "jobs": Job.objects.get(clip=clip, kind=Job.Kind.PROCESS).pk,
        "users": person.pk,
        "grants": Grant.objects.create(user=person, camera=camera, role="viewer").pk,
        "tokens": create_token(user=person, name=f"{PRIVATE} token")[0].pk,
        "destinations": destination,
        "evidence": admin.post(f"/api/v1/incidents/{mark['incident']}/evidence/", {}).json()["id"],
        "summary-schedules": admin.post("/api/v1/summary-schedules/", schedule).json()["id"],
        "deliveries": admin.post(f"/api/v1/destinations/{destination}/test/").json()["id"],
    }

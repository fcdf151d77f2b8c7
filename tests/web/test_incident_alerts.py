"""One alert for one incident, with what a person needs to act on it, within a source's budget."""

import base64
from datetime import timedelta

import cv2
import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone

from analysis.alerts import dispatcher, holding, pictures
from analysis.jobs.runner import run_pending
from analysis.models import Clip, Delivery, Destination, Incident
from ml.formats.result import Boxes
from tests import alerting
from tests.alerting import add, send_due
from tests.clips import walkway
from tests.incidents import event, file_at, incidents_of, judge, sight
from tests.receivers import Smtp, receiving
from tests.results import upload
from tests.web.test_urgent import judged

receiver = alerting.receiver
DOWN = event(5, 45, "person_down", label="person")
HOUR = 3600


@pytest.fixture
def told(admin, receiver, monkeypatch):
    """Gives the incidents that webhooks have told of. A live camera's are sent only then too, to keep them in order."""
    add(admin, receiver.url)
    monkeypatch.setattr(holding, "QUIET", timedelta(hours=1))
    dispatch, woken = dispatcher.dispatch, []
    monkeypatch.setattr(dispatcher, "dispatch", lambda: woken.append(True))

    def so_far():
        with monkeypatch.context() as patch:
            patch.setattr(dispatcher, "dispatch", dispatch)
            send_due()
        return [each.json["data"]["incident"] for each in receiver.received]

    so_far.woken = woken
    return so_far


def files_stop_arriving():
    Clip.objects.update(created_at=timezone.now() - holding.QUIET)


@pytest.mark.parametrize("order", [(0, 20, 40, 10, 30), (40, 20, 0, 30, 10), (20, 10, 0, 40, 30)])
def test_a_shuffled_import_alerts_once_and_a_person_down_at_once(camera, told, order):
    for start in order:
        file_at(camera, start, event(5, 10), event(10, 45, "person_down"))
        file_at(camera, HOUR + start, event(HOUR + 1, HOUR + 49))
        assert [each["kind"] for each in told()] == ["person_down"] * camera.incidents.filter(
            kind="person_down"
        ).exists()
    files_stop_arriving()
    assert [(each["kind"], each["length"]) for each in told()[1:]] == [("speed", 48)]
    assert [each.alert for each in camera.incidents.all()] == ["sent"] * 2


def test_another_person_down_waits_only_until_it_is_known_to_be_another(camera, told):
    both = event(5, 10, "person_down"), event(20, 25, "person_down")
    file_at(camera, 0, *both)
    file_at(camera, 20, *both)
    assert len(told()) == 1
    file_at(camera, 10)
    assert len(told()) == 2


def test_a_held_alert_goes_in_the_end_though_files_never_stop_unless_it_was_decided(camera, admin, told):
    file_at(camera, 0, event(0, 2), event(8, 10), origin="folder")
    first, second = incidents_of(admin)
    assert (told(), first["alert"]) == ([], "held")
    judge(admin, first, "false_alarm")
    Incident.objects.update(alert_at=F("alert_at") - holding.LONGEST_FOR_SOURCE)
    assert [each["id"] for each in told()] == [second["id"]]


def test_a_live_incident_alerts_as_it_opens_and_again_only_when_it_turns_graver(camera, admin, receiver, told):
    sight(camera, event(5, 5.2, label="person"), picture=b"jpeg")
    assert told.woken == [True]
    sight(camera, event(5, 8))
    sight(camera, event(5.1, 9))  # as after a kill
    assert len(told()) == 1
    data = receiver.received[0].json["data"]
    assert (data["segment"]["id"], data["segment"]["kind"], data["clip"]["id"]) == (None, "speed", None)
    assert data["url"].endswith(f"/incidents/{data['incident']['id']}/")

    judge(admin, data["incident"], "false_alarm")
    sight(camera, event(5.1, 12, "person_down"))
    for start in 0, 10:
        file_at(camera, start, event(5, 12, "person_down"), origin="stream")
    assert [each["kind"] for each in told()] == ["speed", "person_down"]
    [waiting] = incidents_of(admin, verdict="none")
    assert (waiting["id"], len(waiting["segments"])) == (told()[1]["id"], 2)


def test_a_sources_budget_goes_to_its_strongest_and_never_holds_back_a_person_down(camera, admin, told):
    def seen(hour, peak, kind="speed"):
        incident = sight(camera, event(hour * HOUR, hour * HOUR + 1, kind, peak))
        return Incident.objects.get(pk=incident.pk).alert

    # Two days of the past, in which it saw something over 0.8 twice a day.
    for hour, peak in (0, 0.9), (10, 0.6), (20, 0.85), (30, 0.95), (40, 0.8):
        file_at(camera, hour * HOUR, event(hour * HOUR + 4, hour * HOUR + 5, peak=peak))
    uploads = len(told())
    assert [seen(47, 0.7), seen(47.1, 0.6), seen(47, 0.88), seen(47.2, 0.97), seen(47.3, 0.99)] == [
        *["too_weak"] * 2,
        *["sent"] * 2,
        "over_budget",
    ]
    assert [seen(47.4, 0.51, "person_down"), seen(47.5, 0.51, "left_object")] == ["sent"] * 2
    assert (uploads, len(told())) == (5, 9)
    Incident.objects.update(alert_at=F("alert_at") - timedelta(days=1))
    assert seen(47.6, 0.995) == "sent"
    assert admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alert_budget": 0}).json()["alert_budget"] == 0
    assert seen(47.7, 0.999) == "over_budget"


def test_what_no_destination_wants_spends_no_budget(camera, admin, receiver):
    add(admin, receiver.url)
    Destination.objects.update(kinds=["person_down"])
    assert Incident.objects.get(pk=sight(camera, event(5, 6)).pk).alert == "unwanted"
    assert not Delivery.objects.exists()


def test_webhook_chat_and_mail_have_the_picture_the_time_what_it_is_and_a_link(
    camera, admin, stranger, receiver, tmp_path, monkeypatch
):
    def has_box(jpeg):
        blue, green, red = cv2.imdecode(np.frombuffer(jpeg, "u1"), 1).T
        return np.count_nonzero(red.astype(int) - np.maximum(blue, green) > 70) > 50

    clip = upload(admin, camera, walkway(tmp_path / "20250620_100000.mp4", seconds=1)).json()["id"]
    run_pending()
    Clip.objects.update(playback="pending")
    with receiving(Smtp) as mail:
        add(admin, f"{receiver.url}/hook")
        add(admin, f"json://{receiver.address}/chat", kind="apprise")
        add(admin, f"mailto://{mail.address}?from=a@example.org&to=b@example.org&mode=insecure", kind="apprise")
        box = Boxes(*np.array([[2, 100, 50, 60, 40, 0.9]]).T)
        judged(Clip.objects.get(pk=clip), (2, 8, "person_down", "person", 0.6), boxes=box)
        send_due()
    sent = {each.path: each.json for each in receiver.received}
    hook, chat, [letter] = sent["/hook"]["data"], sent["/chat"], mail.received
    for title, text in (chat["title"], chat["message"]), (letter["Subject"], letter.get_body(["plain"]).get_content()):
        assert title.startswith("Gate: Person down at 2025-06-20 10:00:00") and hook["incident"]["url"] in text
    assert has_box(stranger.get(hook["picture_url"]).content)
    assert has_box(base64.b64decode(chat["attachments"][0]["base64"]))
    assert has_box(next(part for part in letter.walk() if part.get_content_maintype() == "image").get_content())

    assert stranger.get(hook["picture_url"].replace(".jpg", "x.jpg")).status_code == 404
    monkeypatch.setattr(pictures, "LINK_LASTS", timedelta(seconds=-1))
    assert stranger.get(hook["picture_url"]).status_code == 404

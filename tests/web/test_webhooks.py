from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from analysis import signals
from analysis.alerts import dispatcher, outbox, senders
from analysis.models import AlertEvent, AuditEvent, Clip, Delivery, Destination, Job
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from tests import alerting
from tests.alerting import add, log, send_due, send_later
from tests.results import CYCLIST, VAN, rescored, scored_clip
from tests.stack import wait_until

receiver, server_log = alerting.receiver, alerting.server_log


def test_each_alarm_is_sent_signed_and_rescoring_raises_none_again(admin, camera, receiver):
    secret = add(admin, receiver.url)["secret"]
    clip = scored_clip(camera, (10, 40), (100, 140), name="Tör 1.mp4")
    rescored(clip, (10, 50), (100, 140), (300, 340))
    send_due()
    first, second = (Webhook(secret).verify(each.body, each.headers) for each in receiver.received)
    assert (first["type"], first["data"]["clip"]) == ("segment.flagged", {"id": clip.pk, "name": "Tör 1.mp4"})
    assert (first["data"]["segment"]["start"], second["data"]["segment"]["start"]) == (1, 10)
    assert first["data"]["url"].endswith(f"/clips/{clip.pk}/?segment={first['data']['segment']['id']}")
    assert [(each["status"], each["outcome"]) for each in log(admin)] == [("delivered", "200 OK")] * 2


def test_clips_and_verdicts_are_sent_and_a_quieted_segment_is_not(admin, camera, receiver):
    clip = scored_clip(camera, (10, 40, CYCLIST))
    add(admin, receiver.url, events=AlertEvent.values)
    verdict = f"/api/v1/segments/{clip.segments.get().pk}/verdict/"
    admin.put(verdict, {"verdict": "false_alarm", "note": "Allowed"})
    signals.clip_finished.send(Clip, clip=scored_clip(camera, (10, 40, CYCLIST), (100, 140, VAN)))
    admin.delete(verdict)
    enqueue(Job.Kind.PROCESS, camera_id=camera.pk, clip_id=clip.pk)
    states.fail(states.claim([Job.Queue.SCORING], "test"), "It is no video.")
    send_due()
    sent = [each.json for each in receiver.received]
    kinds = ["verdict.changed", "segment.flagged", "clip.finished", "verdict.changed", "clip.failed"]
    assert [each["type"] for each in sent] == kinds
    given, flagged, finished, taken_back, failed = (each["data"] for each in sent)
    assert (given["segment"]["verdict"], given["segment"]["note"], given["user"]) == ("false_alarm", "Allowed", "admin")
    assert (flagged["segment"]["first_frame"], finished["clip"]["alarms"]) == (100, 1)
    assert (taken_back["segment"]["verdict"], failed["clip"]["error"]) == (None, "It is no video.")


def test_a_wrong_view_is_told_by_default_and_to_a_person_once(admin, camera, receiver):
    clip = scored_clip(camera)
    default = add(admin, receiver.url)["id"]
    program = add(admin, receiver.url, events=AlertEvent.values)["id"]
    person = add(admin, f"json://{receiver.address}", kind="apprise", events=AlertEvent.values)["id"]
    clip.judgement = Clip.Judgement.WRONG_VIEW
    signals.clip_finished.send(Clip, clip=clip)
    told = [[each["event"] for each in log(admin, destination=pk)] for pk in (default, person, program)]
    assert told == [["clip.wrong_view"], ["clip.wrong_view"], ["clip.finished", "clip.wrong_view"]]


def test_a_destination_hears_only_what_it_asked_for(admin, camera, other_camera, receiver):
    add(admin, f"{receiver.url}/gate", cameras=[camera.pk])
    add(admin, f"{receiver.url}/yard", cameras=[other_camera.pk])
    add(admin, f"{receiver.url}/failures", events=["clip.failed"])
    add(admin, f"{receiver.url}/paused", enabled=False)
    admin.delete(f"/api/v1/cameras/{other_camera.pk}/")
    scored_clip(camera, (10, 40))
    send_due()
    assert [each.path for each in receiver.received] == ["/gate"]


def test_what_is_rolled_back_is_never_sent(admin, camera, receiver):
    add(admin, receiver.url)
    with transaction.atomic():
        scored_clip(camera, (10, 40))
        transaction.set_rollback(True)
    assert log(admin) == []


def test_it_is_tried_at_growing_intervals_then_given_up_and_can_be_sent_again(admin, camera, receiver):
    add(admin, receiver.url)
    scored_clip(camera, (10, 40))
    receiver.status, waits = 503, []
    send_due()
    while (delivery := Delivery.objects.get()).status == "pending":
        waits.append(delivery.next_attempt_at - delivery.attempted_at)
        send_due()
        assert len(receiver.received) == len(waits)
        send_later()
    assert waits == sorted(waits)
    assert timedelta(days=2) < sum(waits, timedelta()) < timedelta(days=3)
    assert (delivery.status, delivery.attempts, delivery.outcome) == ("failed", 11, "503 Service Unavailable")

    receiver.status = 204
    assert admin.post(f"/api/v1/deliveries/{delivery.pk}/retry/").status_code == 202
    send_due()
    assert log(admin)[0]["status"] == "delivered"
    assert {each.headers["webhook-id"] for each in receiver.received} == {str(delivery.message_id)}


def test_a_redirect_is_not_followed(admin, receiver):
    admin.post(f"/api/v1/destinations/{add(admin, f'{receiver.url}/moved')['id']}/test/")
    send_due()
    [test] = log(admin)
    assert (test["status"], [each.path for each in receiver.received]) == ("failed", ["/moved"])
    assert "Redirects are not followed" in test["outcome"]


def test_a_receiver_that_says_gone_is_paused(admin, camera, receiver):
    add(admin, receiver.url)
    scored_clip(camera, (10, 40), (100, 140))
    receiver.status = 410
    send_due()
    send_later()
    assert (len(receiver.received), Destination.objects.get().enabled) == (1, False)


def test_a_slow_receiver_holds_up_no_other_and_is_sent_to_by_one_thread(admin, camera, receiver):
    add(admin, f"{receiver.url}/slow")
    quick = add(admin, f"{receiver.url}/quick")["id"]
    scored_clip(camera, (10, 40), (100, 140))
    threads = dispatcher.dispatch() + dispatcher.dispatch()
    wait_until(lambda: len(log(admin, destination=quick, status="delivered")) == 2 and len(receiver.received) > 2)
    assert sorted(each.path for each in receiver.received) == ["/quick", "/quick", "/slow"]
    receiver.released.set()
    for thread in threads:
        thread.join()
    assert len(log(admin, status="delivered")) == len(receiver.received) == 4


@pytest.mark.parametrize(("kind", "scheme"), [("webhook", "http"), ("apprise", "json")])
def test_an_answer_that_trickles_is_cut_off(admin, camera, receiver, monkeypatch, kind, scheme):
    monkeypatch.setattr(senders, "TIMEOUT_SECONDS", 0.3)
    add(admin, f"{scheme}://{receiver.address}/slow", kind=kind)
    scored_clip(camera, (10, 40))
    send_due()
    assert (log(admin)[0]["status"], log(admin)[0]["outcome"]) == ("pending", "No answer came within 0.3 s.")


def test_no_secret_is_shown_again_or_logged(admin, receiver, server_log, client):
    made = add(admin, f"http://user:hunter1@{receiver.address}/hunter2?key=hunter3")
    path = f"/api/v1/destinations/{made['id']}/"
    admin.patch(path, {"url": f"http://user:hunter4@{receiver.address}/hunter5"})
    secret = admin.post(f"{path}secret/").json()["secret"]
    admin.post(f"{path}test/")
    send_due()
    [sent] = receiver.received
    assert (sent.path, Webhook(secret).verify(sent.body, sent.headers)["type"]) == ("/hunter5", "test")
    with pytest.raises(WebhookVerificationError):
        Webhook(made["secret"]).verify(sent.body, sent.headers)

    client.force_login(admin.user)
    places = [path, "/api/v1/destinations/", "/api/v1/deliveries/", "/api/v1/audit/", "/alerts/", "/alerts/log/"]
    shown = server_log.getvalue() + "".join(client.get(place).text for place in places)
    assert receiver.address in shown
    assert "hunter" not in shown
    assert "whsec_" not in shown
    assert AuditEvent.objects.filter(action="destination.changed").count() == 2


@pytest.mark.parametrize("url", ["127.0.0.1/hook", "file:///hook", "http://", "http://127.0.0.1:99999/", "http://[/"])
def test_what_is_no_web_address_is_refused(admin, url):
    answer = admin.post("/api/v1/destinations/", {"name": "Desk", "url": url})
    assert (answer.status_code, list(answer.json()["error"]["fields"])) == (400, ["url"])


def test_the_log_is_kept_for_a_month(admin, camera, receiver):
    add(admin, receiver.url)
    scored_clip(camera, (10, 40), (100, 140))
    old, new = Delivery.objects.order_by("pk")
    Delivery.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=31))
    outbox.prune()
    assert [each["id"] for each in log(admin)] == [new.pk]

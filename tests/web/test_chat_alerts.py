import pytest

from analysis.alerts.chat import _without_secrets
from tests import alerting
from tests.alerting import add, log, send_due, send_later
from tests.receivers import Smtp, receiving
from tests.results import scored_clip

receiver, server_log = alerting.receiver, alerting.server_log


def test_a_clips_alarms_are_one_mail_in_which_text_stays_text(admin, camera, receiver):
    with receiving(Smtp) as mail:
        url = f"mailto://{mail.address}?from=oddframe@example.org&to=desk@example.org&mode=insecure&format=html"
        assert add(admin, url, kind="apprise")["service"] == "E-Mail"
        alarms = [(first, first + 20) for first in range(0, 400, 50)]
        clip = scored_clip(camera, *alarms, name="<img src=x>\nBcc: eve@example.org")
        send_due()
    [message] = mail.received
    assert (message["To"], message["Bcc"]) == ("desk@example.org", None)
    assert message["Subject"].startswith("Gate: 8 incidents in <")
    html, text = (message.get_body([kind]).get_content() for kind in ("html", "plain"))
    assert "<img" not in html
    for line in ("0:05 Fast", "and 3 more", f"/clips/{clip.pk}/"):
        assert line in text


def test_names_ping_nobody_and_hide_no_link(admin, camera, receiver):
    add(admin, f"json://{receiver.address}/", kind="apprise")
    scored_clip(camera, (10, 40), name="@everyone <!channel> [see](elsewhere)")
    send_due()
    [sent] = receiver.received
    for text in (sent.json["title"], sent.json["message"]):
        assert not any(markup in text for markup in ("@everyone", "<!channel", "]("))
        assert "@everyone <!channel> [see](elsewhere)" in text.replace("\u200b", "")


def test_a_burst_becomes_a_digest_and_a_test_does_not_wait_for_it(admin, camera, receiver):
    destination = add(admin, f"json://{receiver.address}/", kind="apprise")["id"]
    for number in range(13):
        scored_clip(camera, (10, 40), name=f"{number}.mp4")
        send_due()
    admin.post(f"/api/v1/destinations/{destination}/test/")
    send_due()
    send_later()
    titles = ["Gate: Unusual speed in 0.mp4", "This is a test from Oddframe", "Gate: Unusual speed in 1.mp4 (+11)"]
    assert [each.json["title"] for each in receiver.received] == titles
    assert "And 2 more" in receiver.received[-1].json["message"]
    assert len(log(admin, status="delivered")) == 14


def test_a_redirect_is_a_failure_and_nothing_secret_is_logged(admin, camera, receiver, server_log):
    add(admin, f"json://user:hunter1@{receiver.address}/moved?+key=hunter2", kind="apprise")
    scored_clip(camera, (10, 40))
    send_due()
    [delivery] = log(admin)
    assert ([each.path for each in receiver.received], delivery["status"]) == (["/moved"], "pending")
    assert "307" in delivery["outcome"]
    assert not any(secret in server_log.getvalue() + str(delivery) for secret in ("hunter", "/moved"))


def test_a_failures_words_lose_every_part_of_the_address():
    cause = "Failed to post to /botT0ken-123/x as ann with p@ss: error=401."
    cleaned = _without_secrets(cause, "chat://ann:p%40ss@T0ken-123/room")
    assert cleaned == "Failed to post to /bot…/x as … with …: error=401."


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("nonsense", "does not understand"),
        ("json://{address}/?redirect=yes", "Redirects"),
        ("workflow://{address}/flow/signature?template={file}", "file on the server"),
    ],
)
def test_an_unsound_address_is_refused(admin, receiver, tmp_path, url, cause):
    (tmp_path / "template.json").write_text("{}")
    url = url.format(address=receiver.address, file=tmp_path / "template.json")
    answer = admin.post("/api/v1/destinations/", {"name": "Desk", "kind": "apprise", "url": url})
    assert cause in answer.json()["error"]["fields"]["url"][0]

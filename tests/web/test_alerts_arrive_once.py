import ssl
import subprocess

import pytest
from apprise.plugins.custom_json import NotifyJSON

from analysis import address
from analysis.models import AlertEvent, AuditEvent, Destination
from tests import alerting
from tests.alerting import add, log, send_due, send_later
from tests.programs import program
from tests.receivers import Smtp, SmtpOverTls, receiving
from tests.results import scored_clip
from tests.stack import free_port

receiver = alerting.receiver


@pytest.fixture
def mail():
    with receiving(Smtp) as server:
        yield server


def add_mail(admin, server, query="to=ann@example.org", mode="insecure"):
    url = f"mailto://sender:hunter2@{server}?from=oddframe@example.org&mode={mode}&{query}"
    return add(admin, url, kind="apprise")["id"]


@pytest.mark.parametrize("bob", [",bob@example.org", "&cc=bob@example.org"])
def test_a_refused_recipient_costs_the_others_no_second_copy_and_no_later_alert(admin, camera, mail, bob):
    add_mail(admin, mail.address, f"to=ann@example.org,cy@example.org{bob}")
    mail.refusals = {"bob@": "450 Mailbox is full"}
    scored_clip(camera, (10, 40), name="first.mp4")
    send_due()
    send_later()
    assert sorted(mail.recipients) == ["ann@example.org", "cy@example.org"]
    outcome = "The mail server refused bob@example.org: 450 Mailbox is full. The other recipients have it."
    assert log(admin)[0]["outcome"] == outcome

    scored_clip(camera, (10, 40), name="second.mp4")
    mail.refusals = {}
    send_later()
    send_later()
    assert sorted(mail.recipients) == [f"{name}@example.org" for name in ("ann", "ann", "bob", "bob", "cy", "cy")]
    assert [each["status"] for each in log(admin)] == ["delivered"] * 2

    admin.post(f"/api/v1/deliveries/{log(admin)[-1]['id']}/retry/")
    send_later()
    assert len(mail.recipients) == 9
    assert AuditEvent.objects.get(action="destination.retried").username == "admin"


def test_of_a_chat_services_targets_only_the_one_that_failed_is_tried_again(admin, camera, receiver):
    add(admin, f"ntfy://{receiver.address}/porch/attic?mode=private", kind="apprise")
    receiver.refusals = {"attic": 403}
    scored_clip(camera, (10, 40))
    send_due()
    receiver.refusals = {}
    send_later()
    assert sorted(each.json["topic"] for each in receiver.received) == ["attic", "attic", "porch"]
    assert log(admin)[0]["status"] == "delivered"


def test_a_service_that_answers_later_than_apprise_would_wait_gets_one_copy(admin, camera, receiver, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "socket_read_timeout", 0.05)
    receiver.delay = 0.3
    add(admin, f"json://{receiver.address}/", kind="apprise")
    scored_clip(camera, (10, 40))
    send_due()
    send_later()
    assert (len(receiver.received), log(admin)[0]["status"]) == (1, "delivered")


@pytest.mark.parametrize("limit", [2000, 1024, 160])
def test_a_digest_fits_the_services_limit_and_counts_what_it_leaves_out(admin, camera, receiver, monkeypatch, limit):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", limit)
    add(admin, f"json://{receiver.address}/", kind="apprise")
    for number in range(12):
        scored_clip(camera, (10, 40), (100, 140), name=f"{number}{'x' * 200}.mp4")
    send_due()
    [text] = [each.json["message"] for each in receiver.received]
    assert len(text) <= limit
    assert 0 < text.count("/clips/") < 10
    assert text.endswith(f"And {12 - text.count('/clips/')} more: {address.site_address()}/")


@pytest.mark.parametrize(
    ("refusals", "mode", "cause"),
    [
        ({"AUTH": "535 hunter2 is wrong"}, "insecure", "refused the user name or password. It said: 535 … is wrong"),
        (
            {"FROM:": "553 Not yours"},
            "insecure",
            "refused the sender. Check from= and the sign-in. It said: 553",
        ),
        ({"TO:": "550 No such user"}, "insecure", "refused ann@example.org: 550 No such user"),
        ({"data": "552 Too big"}, "insecure", "552 Too big"),
        ({}, "starttls", "does not offer the encryption"),
        ({}, "ssl", "No encrypted connection"),
        (None, "insecure", "Could not connect to the mail server. Check smtp= and the port. Connection refused."),
    ],
)
def test_a_failed_mail_names_its_cause(admin, mail, refusals, mode, cause):
    mail.refusals = refusals
    server = f"127.0.0.1:{free_port()}" if refusals is None else mail.address
    admin.post(f"/api/v1/destinations/{add_mail(admin, server, mode=mode)}/test/")
    send_due()
    [test] = log(admin)
    assert test["status"] == "failed"
    assert cause in test["outcome"]


@pytest.mark.parametrize(("mode", "handler"), [("starttls", Smtp), ("ssl", SmtpOverTls)])
def test_mail_goes_encrypted_and_only_to_a_trusted_server(admin, tmp_path, monkeypatch, mode, handler):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=mail -addext"
    command = [program("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with receiving(handler) as mail:
        mail.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        mail.tls.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
        test = f"/api/v1/destinations/{add_mail(admin, mail.address, mode=mode)}/test/"
        admin.post(test)
        send_due()
        assert "certificate is not trusted" in log(admin)[0]["outcome"]
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        admin.post(test)
        send_due()
    assert (log(admin)[0]["outcome"], mail.recipients) == ("Sent.", ["ann@example.org"])


@pytest.mark.parametrize("kind", Destination.Kind.values)
@pytest.mark.parametrize("url", ["desk@example.org", "mailto:desk@example.org"])
def test_a_plain_mail_address_is_told_what_to_write(admin, kind, url):
    answer = admin.post("/api/v1/destinations/", {"name": "Desk", "kind": kind, "url": url})
    assert answer.json()["error"]["fields"]["url"][0].endswith("@DOMAIN?smtp=MAIL_SERVER&to=desk@example.org")


def test_a_recipient_that_is_no_mail_address_is_refused(admin, mail):
    url = f"mailto://{mail.address}?from=oddframe@example.org&to=ann"
    answer = admin.post("/api/v1/destinations/", {"name": "Desk", "kind": "apprise", "url": url})
    assert "to=" in answer.json()["error"]["fields"]["url"][0]


def test_removing_a_mark_is_sent(admin, camera, receiver):
    add(admin, receiver.url, events=[AlertEvent.VERDICT])
    mark = admin.post("/api/v1/segments/", {"clip": scored_clip(camera).pk, "start": 1, "end": 2}).json()["id"]
    admin.delete(f"/api/v1/segments/{mark}/")
    send_due()
    marked, removed = (each.json["data"] for each in receiver.received)
    assert [(each["segment"]["id"], each["segment"]["verdict"], each["removed"]) for each in (marked, removed)] == [
        (mark, "confirmed", False),
        (mark, None, True),
    ]
    assert removed["segment"]["revision"] > marked["segment"]["revision"]


def test_links_lead_to_where_the_web_server_listens_unless_told_otherwise(
    admin, camera, receiver, settings, monkeypatch
):
    add(admin, receiver.url)
    (settings.DATA_DIR / "run").mkdir(parents=True, exist_ok=True)
    settings.PUBLIC_URL = "http://127.0.0.1:8123"
    address.remember()
    try:
        settings.PUBLIC_URL = "http://127.0.0.1:8000"  # all that a worker started by hand knows
        scored_clip(camera, (10, 40))
        monkeypatch.setenv("ODDFRAME_PUBLIC_URL", "https://video.example.org")
        settings.PUBLIC_URL = "https://video.example.org"
        scored_clip(camera, (10, 40))
    finally:
        (settings.DATA_DIR / "run" / "address").unlink()
    sites = [each["payload"]["data"]["url"].partition("/clips/")[0] for each in log(admin)]
    assert sites == ["https://video.example.org", "http://127.0.0.1:8123"]

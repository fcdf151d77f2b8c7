"""Who may give a camera a source, what a source may be, and where its password may go."""

from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given, strategies
from hypothesis import settings as examples

from analysis.models import AuditEvent, Source
from analysis.sources import addresses

PLACE = "127.0.0.1:8554"


def patch(client, camera, **body):
    return client.patch(f"/api/v1/cameras/{camera.pk}/", body, format="json")


@pytest.mark.parametrize(
    ("typed", "password"),
    [
        *((each, each) for each in ("p@ss#w%rd", "50%41", "a/b?c", "a:b c", "123/45", "x@y.z", "pä%", "%ab")),
        ("p%40ss%23", "p@ss#"),
    ],
)
def test_a_password_is_read_as_people_type_it(typed, password):
    address = addresses.parse(f" RTSP://admin:{typed}@{PLACE}/cam?channel=1&subtype=0 ")
    parts = urlsplit(address.url)
    assert (unquote(parts.password), parts.port, parts.query) == (password, 8554, "channel=1&subtype=0")
    assert address.shown == f"rtsp://admin:***@{PLACE}/cam?channel=1&subtype=0"


@pytest.mark.parametrize(
    "tail",
    [
        "/live?user=admin&password={}&channel=1",
        "/live?loginpas={}",
        "?token={}",
        "/user=admin&password={}&channel=1&stream=0.sdp",
        "/user=admin_password={}_channel=1_stream=0.sdp",
    ],
)
@pytest.mark.parametrize(("typed", "sent"), [("p@ss#w%rd", "p@ss%23w%25rd"), ("a&b", "a&b")])
def test_a_password_among_the_parameters_is_masked_and_kept(tail, typed, sent):
    address = addresses.parse(f"rtsp://{PLACE}{tail.format(typed)}")
    assert (address.url, address.shown) == tuple(f"rtsp://{PLACE}{tail.format(each)}" for each in (sent, "***"))
    assert addresses.parse(address.shown, saved=address.url) == address


@examples(derandomize=True, max_examples=200, deadline=None)
@given(strategies.text("aZ4@#%/?:& ü", min_size=1, max_size=12), strategies.booleans())
def test_any_password_is_hidden_and_survives_being_saved_again(password, is_escaped):
    address = addresses.parse(
        f"rtsp://me:{quote(password, safe='') if is_escaped else password}@{PLACE}/a?pwd={password}."
    )
    assert address.shown == f"rtsp://me:***@{PLACE}/a?pwd=***"
    assert addresses.parse(address.url) == addresses.parse(address.shown, saved=address.url) == address
    assert address.password == password or not is_escaped


def test_the_password_is_in_no_reply_page_or_trail_and_saving_again_keeps_it(camera, admin, viewer, client):
    typed = f"rtsp://admin:tr0ub@dor#%@{PLACE}/cam?token=tr0ub"
    answers = [patch(admin, camera, stream_url=typed)]
    shown = answers[0].json()["stream_url"]
    assert (shown, answers[0].json()["source_status"]) == (f"rtsp://admin:***@{PLACE}/cam?token=***", "silent")
    camera.refresh_from_db()
    saved, set_at = camera.stream_url, camera.source.set_at

    answers.append(patch(admin, camera, stream_url=shown, seen={"stream_url": shown}))
    camera.refresh_from_db()
    assert (camera.stream_url, camera.source.set_at) == (saved, set_at)
    answers.append(patch(admin, camera, stream_url=shown.replace("/cam", "/other"), seen={"stream_url": shown}))
    camera.refresh_from_db()
    assert camera.stream_url == saved.replace("/cam", "/other")

    answers.append(patch(admin, camera, stream_url=typed, seen={"stream_url": shown}))
    assert answers[-1].status_code == 409
    answers.append(patch(admin, camera, stream_url=shown.replace("127.0.0.1", "localhost")))
    assert "only for the same host" in answers[-1].json()["error"]["message"]
    assert viewer.get(f"/api/v1/cameras/{camera.pk}/").json()["stream_url"] is None

    client.force_login(admin.user)
    paths = (
        "/",
        f"/cameras/{camera.pk}/",
        f"/cameras/{camera.pk}/settings/",
        "/audit/",
        "/api/v1/cameras/",
        "/metrics",
    )
    answers += [client.get(path, follow=True) for path in paths]
    assert all(answer.status_code == 200 for answer in answers[-len(paths) :])
    assert not [answer for answer in answers if b"tr0ub" in answer.content]
    assert AuditEvent.objects.filter(action="camera.changed").count() == 2
    assert "tr0ub" not in str(list(AuditEvent.objects.values()))


@pytest.mark.parametrize(
    "typed",
    [
        "file:///secret.mp4",
        "http://me:secret@127.0.0.1/",
        "concat:secret|b",
        "/dev/secret",
        "rtsp://",
        "rtsp://me:secret@",
        "rtsp://me:secret",
        "rtsp://me:secret@127.0.0.1:99999/",
        "rtsp://127.0.0.1/secret\r\nOPTIONS",
        "rtsp://127.0.0.1/secret" + "a" * 2000,
    ],
)
def test_other_addresses_are_refused_without_being_quoted(camera, admin, typed):
    answer = patch(admin, camera, stream_url=typed)
    assert (answer.status_code, list(answer.json()["error"]["fields"])) == (400, ["stream_url"])
    assert b"secret" not in answer.content
    assert not Source.objects.exists()


def test_only_a_site_admin_sets_a_source(camera, admin, camera_admin):
    patch(admin, camera, stream_url=f"rtsp://{PLACE}/a")
    for body in (
        {"stream_url": f"rtsp://{PLACE}/b"},
        {"stream_url": ""},
        {"watch_folder": "/"},
        {"footage_limit_gb": 9},
    ):
        assert patch(camera_admin, camera, **body).status_code == 403
    assert patch(camera_admin, camera, name="Dock").json()["stream_url"] is None
    assert patch(admin, camera, stream_url=None).json()["source_status"] == "none"


def test_a_folder_must_really_lie_under_a_watch_root(camera, admin, settings, tmp_path):
    root, outside = tmp_path / "root", tmp_path / "root-2"
    for folder in (root / "gate", outside):
        folder.mkdir(parents=True)
    (root / "out").symlink_to(outside)
    (root / "in").symlink_to(root / "gate")
    (root / "file").touch()
    assert "ODDFRAME_WATCH_ROOTS" in patch(admin, camera, watch_folder=str(root)).json()["error"]["message"]

    settings.WATCH_ROOTS = [root, settings.DATA_DIR]
    for folder in (outside, root / "out", f"{root}/../root-2", root / "typo", root / "file", "gate", settings.DATA_DIR):
        assert patch(admin, camera, watch_folder=str(folder)).status_code == 400, folder
    assert patch(admin, camera, watch_folder=str(root), stream_url=f"rtsp://{PLACE}/a").status_code == 400

    patch(admin, camera, stream_url=f"rtsp://{PLACE}/a")
    saved = patch(admin, camera, watch_folder=f"{root}/in/").json()
    assert (saved["watch_folder"], saved["stream_url"]) == (f"{root}/in", "")
    assert saved["source_state"]["kind"] == "folder"

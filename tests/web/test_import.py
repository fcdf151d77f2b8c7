import shutil
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from analysis import archives, storage
from analysis.models import Camera, Clip
from analysis.services.retention import remove_expired_clips
from ml.runtime.errors import InputError
from ml.video.limits import MAX_BYTES
from tests import clips
from tests.recordings import Read, frame_folder


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(archives, "STILL_SECONDS", 0)


@pytest.fixture
def run(transactional_db, capsys):
    def run(source, *options, camera="Gate"):
        call_command("import", str(source), "--camera", camera, *options)
        return capsys.readouterr().out.splitlines()[-1]

    return run


def state_of(folder):
    return {path: (path.stat().st_ctime_ns, path.stat().st_nlink) for path in folder.rglob("*")}


def test_a_folder_is_taken_in_once_and_left_as_it_was(run, tmp_path, monkeypatch):
    clips.numbered(tmp_path / "Ворота.MP4", container="mp4", metadata={"creation_time": "2024-03-05T10:11:12Z"})
    frame_folder(tmp_path / "day 2" / "frames")
    (tmp_path / "notes.txt").write_text("stray")
    before = state_of(tmp_path)
    assert run(tmp_path, "--normal", camera="Двор") == "2 added, 0 already there, 0 failed."
    assert state_of(tmp_path) == before
    video, frames = Camera.objects.get().clips.order_by("pk")
    assert (video.name, video.purpose) == ("Ворота.MP4", "normal")
    assert video.recorded_at == datetime(2024, 3, 5, 10, 11, 12, tzinfo=UTC)
    assert Read(storage.fetch(frames.original_key)).numbers == list(range(12))

    with monkeypatch.context() as patched:
        patched.setattr(archives, "open_video", None)  # a second run reads no file
        assert run(tmp_path, "--normal", camera="двор") == "0 added, 2 already there, 0 failed."
    (tmp_path / "day 2").rename(tmp_path / "moved")
    clips.numbered(tmp_path / "Ворота.MP4", container="mp4", first=7)
    assert run(tmp_path, "--normal", camera="Двор") == "1 added, 1 already there, 0 failed."


def test_a_bad_file_is_named_and_the_others_go_on(run, tmp_path, capsys):
    (tmp_path / "1.mp4").touch()
    clips.numbered(tmp_path / "2.mp4")
    with pytest.raises(SystemExit, match="1"):
        run(tmp_path)
    assert "1.mp4: The file is empty." in capsys.readouterr().err
    assert Clip.objects.get().name == "2.mp4"


def test_a_recording_still_being_written_is_left_for_later(transactional_db, tmp_path):
    path = clips.numbered(tmp_path / "a.ts")
    importer = archives.Importer(Camera.objects.create(name="Gate"), "review", lambda *_: path.touch())
    with pytest.raises(InputError, match="still being written"):
        importer.take_path(path)
    assert not Clip.objects.exists()


def test_a_file_that_its_writer_holds_open_or_goes_on_with_is_left_for_later(run, tmp_path, monkeypatch):
    path = clips.numbered(tmp_path / "a.ts")
    with path.open("ab"):
        assert run(path) == "0 added, 0 already there, 1 still being written, 0 failed."
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(archives, "STILL_SECONDS", 60)
        elsewhere.setattr(archives.time, "sleep", lambda _: path.write_bytes(path.read_bytes() + bytes(188)))
        assert "1 still being written" in run(path)
    assert run(path) == "1 added, 0 already there, 0 failed."


def test_a_whole_recording_replaces_the_half_that_was_imported_during_a_pause(run, tmp_path):
    path = clips.numbered(tmp_path / "a.ts", frames=60)
    whole = path.read_bytes()
    for content in whole[: len(whole) // 2], whole:
        path.write_bytes(content)
        assert run(path) == "1 added, 0 already there, 0 failed."
    assert Clip.objects.get().size == len(whole)
    run(clips.numbered(path, frames=90, first=7))  # another recording under the same name
    assert Clip.objects.count() == 2


@pytest.mark.parametrize("how", ["deleted", "expired", "moved"])
def test_a_clip_that_was_removed_stays_out_unless_asked_for(run, camera, admin, tmp_path, settings, how):
    path = clips.numbered(tmp_path / "a.mp4")
    run(path)
    address = f"/api/v1/clips/{Clip.objects.get().pk}/"
    if how == "deleted":
        admin.delete(address)
    elif how == "moved":
        admin.patch(address, {"purpose": "normal"})
    else:
        Camera.objects.update(retention_days=1)
        Clip.objects.update(status="done", created_at=datetime(2020, 1, 1, tzinfo=UTC))
        remove_expired_clips()
    assert "0 added, 0 already there, 1 deleted or moved" in run(path)
    shutil.rmtree(settings.DATA_DIR / "imported")  # as after a restore
    assert "1 deleted or moved" in run(path)
    assert not camera.clips.filter(purpose="review").exists()
    assert run(path, camera="Yard") == run(path, "--again") == "1 added, 0 already there, 0 failed."
    assert run(path) == "0 added, 1 already there, 0 failed."


def test_a_clip_moved_before_removals_were_noted_stays_out_too(run, camera, admin, tmp_path):
    run(clips.numbered(tmp_path / "a.mp4"))
    admin.patch(f"/api/v1/clips/{Clip.objects.get().pk}/", {"purpose": "normal"})
    camera.removals.all().delete()
    import_module("analysis.migrations.0006_removal").note_moved_clips(apps, connection.schema_editor())
    assert "0 added" in run(tmp_path / "a.mp4")


def test_a_lost_original_is_put_back(run, tmp_path):
    path = clips.numbered(tmp_path / "a.mp4")
    run(path)
    storage.remove(Clip.objects.get().original_key)
    assert run(path) == "0 added, 0 already there, 1 restored, 0 failed."
    assert storage.fetch(Clip.objects.get().original_key).read_bytes() == path.read_bytes()


@pytest.fixture
def web(tmp_path):
    video = clips.numbered(tmp_path / "a.mp4").read_bytes()
    answers = {
        "/gate%201.mp4?key=1": (200, {"ETag": '"1"'}, video),
        "/export": (200, {"Content-Disposition": "attachment; filename*=UTF-8''..%2F%E9%96%80.mp4"}, video),
        "/moved": (302, {"Location": "/export"}, b""),
        "/cut": (200, {"Content-Length": len(video)}, video[:-10]),
        "/huge": (200, {"Content-Length": MAX_BYTES + 1}, b""),
        "/page": (200, {}, b"<html>Please sign in</html>"),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answers.get(self.path, (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as environment:
        environment.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_address(run, web):
    assert run(f"{web}/gate 1.mp4?key=1") == "1 added, 0 already there, 0 failed."
    assert run(f"{web}/gate 1.mp4?key=1") == run(f"{web}/export") == "0 added, 1 already there, 0 failed."
    run(f"{web}/moved", camera="Yard")
    assert [clip.name for clip in Clip.objects.order_by("pk")] == ["gate 1.mp4", "門.mp4"]


def test_a_bad_address_is_refused_with_the_cause(run, web):
    for path, cause in {"gone": "404", "cut": "download failed", "huge": "limit", "page": "text, not a video"}.items():
        with pytest.raises(InputError, match=cause):
            run(f"{web}/{path}")
    with pytest.raises(InputError, match="Only http and https"):
        run(web.replace("http", "ftp"))
    assert not Clip.objects.exists()

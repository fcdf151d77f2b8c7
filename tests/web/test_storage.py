import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from botocore.awsrequest import AWSResponse
from django.utils import timezone

from analysis import sendfile, storage
from analysis.models import Job
from analysis.storage import upkeep
from analysis.storage.bucket import Bucket
from analysis.storage.folder import Folder


def put(key, content=b"content"):
    with storage.scratch() as folder:
        (folder / "file").write_bytes(content)
        storage.put(folder / "file", key)
        assert not (folder / "file").exists()


def test_a_file_comes_back_until_it_is_removed():
    put("clips/1/original", b"video")
    assert storage.fetch("clips/1/original").read_bytes() == b"video"
    storage.remove("clips/1/original")
    storage.remove("clips/1/original")
    assert not storage.exists("clips/1/original")
    with pytest.raises(FileNotFoundError):
        storage.fetch("clips/1/original")


@pytest.mark.parametrize("prefix", ["clips/1", "clips/1/"])
def test_a_folder_does_not_take_in_its_namesakes(prefix):
    for key in ("clips/1/a", "clips/1/thumbnails/b", "clips/10/a"):
        put(key)
    assert storage.keys(prefix) == ["clips/1/a", "clips/1/thumbnails/b"]
    storage.remove_folder(prefix)
    assert storage.keys() == ["clips/10/a"]


@pytest.mark.parametrize("key", ["", "/", "/etc/passwd", "../secret-key", "clips/../../secret-key", "clips//a"])
def test_a_key_cannot_leave_the_store(key):
    for use in (storage.fetch, storage.remove, storage.remove_folder):
        with pytest.raises(ValueError, match="not a storage key"):
            use(key)


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a second file system, at /dev/shm")
def test_a_file_moves_in_from_another_disk():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        source = Path(folder, "file")
        source.write_bytes(b"video")
        storage.put(source, "clips/1/original")
        assert not source.exists()
    assert storage.keys() == ["clips/1/original"]
    assert storage.fetch("clips/1/original").read_bytes() == b"video"


HOLD_SCRATCH = """
import sys, pathlib, django.conf
django.conf.settings.configure(DATA_DIR=pathlib.Path(sys.argv[1]))
from analysis.storage import scratch
with scratch() as folder:
    print(folder, flush=True)
    input()
"""


def test_only_the_scratch_of_dead_processes_is_cleared(settings, pytestconfig):
    command = [sys.executable, "-c", HOLD_SCRATCH, settings.DATA_DIR]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, text=True, **pipes) as other, storage.scratch() as ours:
        theirs = Path(other.stdout.readline().strip())
        storage.clear_scratch()
        assert theirs.is_dir()
        other.kill()
        other.wait()
        storage.clear_scratch()
        assert not theirs.exists()
        assert ours.is_dir()
    assert not ours.exists()


def test_a_download_name_stays_inside_its_header():
    response = sendfile.send("clips/1/original", "video/mp4", 'gate"\r\nSet-Cookie: a=b.mp4')
    assert response["Content-Disposition"] == 'attachment; filename="gate\\"Set-Cookie: a=b.mp4"'


@pytest.mark.parametrize("size", [10, 9 * 2**20])
def test_a_bucket_is_sent_no_checksum_that_other_servers_refuse(tmp_path, size):
    options = {"endpoint_url": "https://127.0.0.1", "aws_access_key_id": "a", "aws_secret_access_key": "b"}
    bucket, sent = Bucket("clips", options | {"region_name": "us-east-1"}, Folder(tmp_path / "cache"), 0), []

    def answer(request, **_):
        """Stands in for the network."""
        sent.extend(f"{name}: {value}".lower() for name, value in request.headers.items())
        body = SimpleNamespace(stream=lambda: [b"<Result><UploadId>1</UploadId></Result>"])
        return AWSResponse(request.url, 200, {"ETag": "1"}, body)

    bucket.client.meta.events.register("before-send", answer)
    (tmp_path / "file").write_bytes(bytes(size))
    bucket.put(tmp_path / "file", "clips/1/original")
    assert sent and not [header for header in sent if "checksum" in header or "aws-chunked" in header]


def test_a_buckets_cache_keeps_its_size_but_for_what_may_be_in_use(camera, tmp_path, monkeypatch):
    options = {"region_name": "us-east-1", "aws_access_key_id": "a", "aws_secret_access_key": "b"}
    bucket = Bucket("clips", options, Folder(tmp_path), cache_bytes=30)
    monkeypatch.setattr(storage, "store", lambda: bucket)
    (folder := tmp_path / camera.folder).mkdir(parents=True)
    for minutes in 1, 20, 40, 60, 120, 600:
        (folder / str(minutes)).write_bytes(bytes(10))
        os.utime(folder / str(minutes), (time.time() - minutes * 60,) * 2)

    def kept():
        upkeep.tidy_host()
        return sorted(int(path.name) for path in folder.iterdir())

    began = timezone.now() - timedelta(hours=3)
    training = Job.objects.create(kind=Job.Kind.TRAIN, camera=camera, status=Job.Status.RUNNING, started_at=began)
    assert kept() == [1, 20, 40, 60, 120]
    training.delete()
    assert kept() == [1, 20, 40]
    bucket.cache_bytes = 0
    assert kept() == [1]

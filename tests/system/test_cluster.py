"""docker-compose.yml's own commands and settings, as plain processes on PostgreSQL, Redis and S3.

Each process has a data folder to itself, as it would on a host of its own.
"""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from datetime import datetime

import pytest

from analysis.local_zone import HOST_ZONE_FILE
from tests import clips, servers
from tests.clips import looped
from tests.crowd import scores_heard
from tests.kills import send_resumably, spans
from tests.programs import program
from tests.ranges import assert_serves_ranges
from tests.stack import MANAGE, ROOT, Site, wait_until

PASSWORDS = {"POSTGRES_PASSWORD": servers.PASSWORD, "REDIS_PASSWORD": servers.PASSWORD}
SHORT_TIMEOUTS = {"BROKER_VISIBILITY_TIMEOUT": 1, "JOB_STALE_SECONDS": 5}


def compose_config(variables, *options):
    command = [program("docker-compose"), "--env-file", os.devnull, *options, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("password", PASSWORDS)
def test_compose_has_no_default_password(password):
    refused = compose_config({name: value for name, value in PASSWORDS.items() if name != password})
    assert refused.returncode != 0
    assert password in refused.stderr


def test_every_service_has_a_health_check_and_no_root():
    services = json.loads(compose_config(PASSWORDS, "--profile", "gpu").stdout)["services"]
    assert services["gpu"]["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["user"] not in ("root", "0")
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))


def test_compose_passes_on_every_setting_and_needs_no_docker_25():
    documented = set(re.findall(r"ODDFRAME_[A-Z3_]+", (ROOT / "docs/settings.md").read_text()))
    composes_own = {name for name in documented if re.search("_(DATA|PORT|WORKER.+|WEIGHTS)$|_(DATABASE|REDIS)_", name)}
    given = dict.fromkeys(documented - composes_own, "given")
    services = json.loads(compose_config(PASSWORDS | given, "--profile", "gpu").stdout)["services"]
    for service in services.values():
        assert "start_interval" not in service["healthcheck"]
        assert "build" not in service or given.items() <= service["environment"].items()
        mounts = {(volume["source"], volume["target"]) for volume in service.get("volumes", [])}
        assert "build" not in service or ("/etc/localtime", str(HOST_ZONE_FILE)) in mounts


class Cluster(Site):
    def __init__(self, folder, held):
        self.folder, self.held = folder, held
        self.postgres = held.enter_context(servers.postgres())
        self.s3 = held.enter_context(servers.seaweedfs(folder))
        self.postgres.new_database("oddframe")
        bucket = {f"ODDFRAME_{name}": value for name, value in self.s3.new_bucket("clips").items()}
        self.services = json.loads(compose_config(PASSWORDS | bucket).stdout)["services"]
        self.redis_port = held.enter_context(servers.redis(folder, self.services.pop("redis")["command"][1:]))
        del self.services["postgres"]

        super().__init__(folder / "console", **SHORT_TIMEOUTS)
        self.env |= self.settings_of("web")
        processes = {}
        # All at once on an empty database, as compose starts them.
        for name, service in self.services.items():
            for replica in range(service.get("deploy", {}).get("replicas", 1)):
                environment = self.env | self.settings_of(name) | {"ODDFRAME_DATA": str(folder / f"{name}-{replica}")}
                command = [*MANAGE, *map(self.on_loopback, service["command"])]
                log = folder / f"{name}-{replica}.log"
                processes[log] = held.enter_context(servers.running(command, log, env=environment))

        def is_up():
            for log, process in processes.items():
                assert process.poll() is None, log.read_text()
            return self.is_healthy()

        wait_until(is_up, what="the web server")

    def on_loopback(self, text):
        places = {
            "0.0.0.0": "127.0.0.1",
            "8000": str(self.port),
            "postgres:5432": f"127.0.0.1:{self.postgres.port}",
            "redis:6379": f"127.0.0.1:{self.redis_port}",
        }
        return re.sub("|".join(rf"\b{re.escape(place)}\b" for place in places), lambda found: places[found[0]], text)

    def settings_of(self, name):
        return {variable: self.on_loopback(value) for variable, value in self.services[name]["environment"].items()}

    def stored(self):
        return [entry["Key"] for entry in self.s3.client.list_objects_v2(Bucket="clips").get("Contents", [])]

    def wait_until_idle(self):
        wait_until(lambda: all(job["finished_at"] for job in self.get("jobs/")["results"]), 180, "every job to end")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as held:
        cluster = Cluster(folder, held)
        cluster.camera = cluster.make_camera("Gate")
        cluster.upload(cluster.camera, clips.walkway(folder / "normal.mp4", seconds=16), "normal")
        cluster.footage = clips.fast_mover(folder / "gate_20260307_091500.mp4")
        cluster.clip = send_resumably(cluster, cluster.camera, cluster.footage)
        cluster.wait_until_idle()
        yield cluster
        logs = "".join(path.read_text() for path in folder.glob("*-?.log"))
        assert "Traceback" not in logs, logs


def test_hosts_share_a_clip_through_the_bucket(cluster):
    clip = cluster.get(f"clips/{cluster.clip}/")
    assert (clip["status"], clip["provisional"], clip["playback"]) == ("done", False, "ready")
    segment = cluster.get("segments/", clip=cluster.clip)["results"][0]
    assert cluster.api.get(f"segments/{segment['id']}/thumbnail/").content.startswith(b"\xff\xd8")
    assert_serves_ranges(cluster.api, f"clips/{cluster.clip}/original/", cluster.footage.read_bytes())
    assert cluster.api.get(f"clips/{cluster.clip}/video/", headers={"Range": "bytes=4-7"}).content == b"ftyp"
    assert not list(cluster.folder.glob("*/files"))


def test_one_host_finds_sums_up_and_hands_over_what_others_scored(cluster):
    day = {"camera": cluster.camera, "after": "2026-03-07T00:00", "before": "2026-03-08T00:00"}
    (incident,) = cluster.get("incidents/", **day)["results"]
    assert [each["id"] for each in cluster.get("summary/", **day)["incidents"]] == [incident["id"]]
    assert {track["clip"] for track in cluster.get("search/", **day)["results"]} == {cluster.clip}

    url = cluster.api.post(f"incidents/{incident['id']}/evidence/").raise_for_status().json()["url"]
    cluster.wait_until_idle()
    with zipfile.ZipFile(io.BytesIO(cluster.api.get(url).content)) as evidence:
        (original,) = (name for name in evidence.namelist() if name.endswith(cluster.footage.name))
        assert evidence.read(original) == cluster.footage.read_bytes()


def test_composes_health_checks_pass(cluster):
    _, _, *web_check = cluster.services["web"]["healthcheck"]["test"]
    subprocess.run([sys.executable, *map(cluster.on_loopback, web_check)], check=True)
    _, _, *worker_check = cluster.services["scoring"]["healthcheck"]["test"]
    cluster.manage(*worker_check)


def test_a_job_that_outlasts_the_visibility_timeout_runs_once_while_a_second_worker_goes_on(cluster):
    long = cluster.upload(cluster.camera, looped([cluster.footage], 300, cluster.folder / "long.mp4"))
    short = cluster.upload(cluster.camera, clips.walkway(cluster.folder / "short.mp4", seconds=2))
    heard = scores_heard(cluster, long)
    cluster.wait_until_idle()

    (job,), (other,) = (cluster.get("jobs/", clip=clip, kind="process")["results"] for clip in (long, short))
    started, finished = (datetime.fromisoformat(job[moment]) for moment in ("started_at", "finished_at"))
    assert (finished - started).total_seconds() > SHORT_TIMEOUTS["BROKER_VISIBILITY_TIMEOUT"]
    assert (job["status"], job["attempts"]) == ("done", 1)
    assert datetime.fromisoformat(other["started_at"]) < finished
    result = cluster.get(f"clips/{long}/scores/")
    assert heard == result["scores"]
    assert spans(cluster.get("segments/", clip=long, ordering="start")["results"]) == spans(result["segments"])


def test_deleting_a_clip_empties_its_part_of_the_bucket(cluster):
    before = cluster.stored()
    clip = cluster.upload(cluster.camera, clips.fast_mover(cluster.folder / "brief.mp4", seconds=5))
    cluster.wait_until_idle()
    assert cluster.stored() != before
    cluster.api.delete(f"clips/{clip}/").raise_for_status()
    # The camera's search pack is written anew a little later.
    assert {key for key in {*cluster.stored()} ^ {*before} if not key.startswith("cameras/")} == set()


def test_a_host_forgets_its_copies_of_deleted_clips(cluster):
    alive = next(key for key in cluster.stored() if key.endswith("/original"))
    copies = [cluster.data / "cache" / key for key in (alive, "clips/deleted/original")]
    for copy in copies:
        copy.parent.mkdir(parents=True)
        copy.touch()
        os.utime(copy.parent, (0, 0))
    cluster.shell("from analysis.storage.upkeep import tidy_host; tidy_host()")
    assert [copy.exists() for copy in copies] == [True, False]


def test_the_parts_of_an_abandoned_upload_leave_the_bucket_once_they_are_old(cluster):
    def unfinished():
        return [upload["Key"] for upload in cluster.s3.client.list_multipart_uploads(Bucket="clips").get("Uploads", [])]

    cluster.s3.client.create_multipart_upload(Bucket="clips", Key="clips/killed/original")
    tidy = "from analysis.storage import bucket, upkeep; bucket.ABANDONED_SECONDS = {}; upkeep.tidy_bucket()"
    cluster.shell(tidy.format(3600))
    assert unfinished() == ["clips/killed/original"]
    cluster.shell(tidy.format(0))
    assert unfinished() == []


def test_a_wrong_bucket_is_named_at_the_start(cluster):
    site = Site(cluster.folder / "mistaken", **cluster.s3.new_bucket("unused") | {"S3_SECRET_KEY": "wrong"})
    assert "The bucket “unused” cannot be used" in site.manage("serve", "--port", 0, check=False).stderr


def test_a_backup_moves_between_databases_and_stores(cluster):
    segment = cluster.get("segments/", clip=cluster.clip)["results"][0]["id"]
    cluster.api.put(f"segments/{segment}/verdict/", json={"verdict": "confirmed", "note": "vélo"}).raise_for_status()
    cluster.wait_until_idle()
    rows = "[list(rows.objects.order_by('pk').values()) for rows in (Camera, ModelVersion, Clip, Segment, ApiToken)]"
    laptop = Site(cluster.folder / "laptop")
    places = cluster.postgres.new_database("second") | cluster.s3.new_bucket("second")
    second = Site(cluster.folder / "second", **places)

    cluster.manage("backup", cluster.folder / "from-cluster")
    laptop.manage("restore", cluster.folder / "from-cluster")
    laptop.manage("backup", cluster.folder / "from-laptop")
    second.manage("restore", cluster.folder / "from-laptop")

    assert second.query(rows) == cluster.query(rows)
    assert "1 verdict" in second.manage("verify").stdout
    assert second.query("Camera.objects.create(name='Yard').pk") > cluster.camera
    original = next(key for key in cluster.stored() if key.endswith("/original"))
    cluster.s3.client.put_object(Bucket="second", Key=original, Body=b"overwritten")
    assert "differs from the file that was uploaded" in second.manage("verify", check=False).stderr

"""What release 0.2.0 stored and promised still holds. tests/released/make.py made the data, with that release's code.

Scorers change, so once a clip is scored again these tests ask only what the scores mean.
"""

import hashlib
import json
import subprocess
import tarfile
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
from django.core.management import get_commands, load_command_class
from drf_spectacular.generators import SchemaGenerator
from standardwebhooks import Webhook

from ml import pipeline
from tests.receivers import receiving
from tests.stack import MANAGE, ROOT, Account, Site, Stack, wait_until

# What merely opening the site may change: work that an upgrade starts, the latest visit, and where pictures are.
PASSING = {"activity", "waiting", "last_used_at", "group", "group_size", "thumbnail", "preview", "poster"}
PASSING_IN = {"cameras/": {"status", "notes"}}
DECISION = (
    "clip",
    "first_frame",
    "last_frame",
    "start",
    "end",
    "origin",
    "verdict",
    "note",
    "verdict_by",
    "verdict_at",
)
PASSES_AT = 4.0  # seconds into the clips of the van and the cyclists
COMMANDS = """
up --host 127.0.0.1 --port 1
serve --host 127.0.0.1 --port 1
worker --queue scoring,training,autoencoders,media,quick --check
token admin --name n
changepassword admin
import folder --camera Gate --normal
inspect file
train a b --out model --scorer stacked-ae --seed 1 --jobs 2
score a b --out folder --model model --budget 5 --scorer graph-lstm --jobs 2
evaluate set --scorer pca --json --seed 1 --seeds 2 --plots folder --jobs 2
backup folder --keep 14
restore folder
verify folder
"""


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ROOT / "tests/released/0.2.0.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


def document(released, name):
    return json.loads((released / f"{name}.json").read_text())


def accounts_on(site, released):
    """The users, with the tokens and the password that they had."""
    secrets = document(released, "secrets")
    accounts = {name: Account(site.url, name, token, secrets["password"]) for name, token in secrets["tokens"].items()}
    site.admin = accounts["admin"]
    return accounts


@contextmanager
def serving(site):
    """The web server alone, so that no worker changes anything."""
    with subprocess.Popen([*MANAGE, "serve", "--port", str(site.port)], env=site.env, stdout=subprocess.PIPE) as server:
        try:
            assert b"is running at" in server.stdout.readline()
            yield
        finally:
            server.terminate()


def differences(old, new, where, passing):
    """Where `new` no longer says what `old` did. It may say more, and rows are matched by their id."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where} has lost {key}"
            elif key not in passing:
                yield from differences(value, new[key], f"{where} {key}", passing)
    elif where.endswith(" results") and all("id" in row for row in old):
        yield from differences(*({row["id"]: row for row in rows} for rows in (old, new)), where, passing)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where} {place}", passing)
    elif old != new:
        yield f"{where} was {old!r:.200} and is {new!r:.200}"


@pytest.mark.parametrize("source", ["data", "backup"])
def test_everything_reads_as_it_did(released, source):
    site = Site(released / ("data" if source == "data" else "restored"))
    if source == "backup":
        site.manage("restore", released / "backup")
    accounts = accounts_on(site, released)
    with serving(site):
        changes, answers = [], document(released, "answers")
        # 0.2.0 passed the time of upload off as a segment's own. It is now unknown, as its clip's always was.
        undated = {clip["id"] for clip in answers["clips/"]["results"] if clip["recorded_at"] is None}
        for path in filter(lambda path: path.startswith("segments/"), answers):
            for segment in answers[path]["results"]:
                segment["recorded_at"] = None if segment["clip"] in undated else segment["recorded_at"]
        # Whoever hears of incidents now hears of a silent camera too.
        for destination in answers["destinations/"]["results"]:
            if "segment.flagged" in destination["events"]:
                destination["events"] = sorted([*destination["events"], "camera.back", "camera.silent"])
        for path, old in answers.items():
            answer = site.api.get(path).raise_for_status()
            new = answer.json() if isinstance(old, dict) else hashlib.sha256(answer.content).hexdigest()
            changes += differences(old, new, path, PASSING | PASSING_IN.get(path, set()))
        assert changes == []
        incidents, segments = (site.get(f"{rows}/", quieted="any")["results"] for rows in ("incidents", "segments"))
        verdicts = {part["id"]: (each["verdict"], each["note"]) for each in incidents for part in each["segments"]}
        assert verdicts == {each["id"]: (each["verdict"], each["note"]) for each in segments}
        graph_scored = [clip for clip in site.get("clips/", judgement="ok")["results"] if clip["threshold"]]
        assert {(clip["camera"], clip["motion_only"]) for clip in graph_scored} == {(1, True), (2, False), (3, True)}
        page = httpx.get(f"{site.url}/cameras/3/", cookies=site.admin.cookies(), trust_env=False).text
        assert "Motion only" in page and "badge good" not in page
        cameras = accounts["ana"].api.get("cameras/").json()["results"]
        assert {camera["name"]: camera["role"] for camera in cameras} == {"Gate": "reviewer", "Yard": "viewer"}
        assert accounts["bo"].cookies()
    assert "All whole: 3 cameras, 11 clips, 3 models and 3 verdicts" in site.manage("verify").stdout


def test_a_camera_rescores_and_retrains_and_keeps_what_people_decided(released):
    before = document(released, "answers")
    ids = {camera["name"]: camera["id"] for camera in before["cameras/"]["results"]}
    gate, yard = ids["Gate"], ids["Yard"]
    camera = f"cameras/{gate}/"
    decided = {row["id"]: row for row in before["segments/?quieted=any"]["results"] if row["verdict"]}
    site = Stack(released / "data", PAUSE_INDEXING=1)
    accounts = accounts_on(site, released)

    def clips():
        return {clip["name"]: clip for clip in site.get("clips/", camera=gate)["results"]}

    def check_once_ready():
        site.wait_for(camera, 200, status="ready", error="")
        for pk, old in decided.items():
            new = site.get(f"segments/{pk}/")
            assert [new[field] for field in DECISION] == [old[field] for field in DECISION]
        van = site.get(f"clips/{clips()['van.mp4']['id']}/scores/")
        assert not van["provisional"] and van["judgement"] == "ok"
        assert van["scores"][np.searchsorted(van["times"], PASSES_AT)] >= van["threshold"]
        assert site.get("segments/", clip=clips()["cyclist again.mp4"]["id"], verdict="none")["results"] == []

    with site, receiving() as receiver:
        assert site.finished_clip(clips()["waiting.mp4"]["id"], 200)["status"] == "done"
        site.wait_for(camera, 200, status="ready")
        revision = clips()["van.mp4"]["revision"]
        site.api.patch(camera, json={"alarm_budget": 20}).raise_for_status()
        check_once_ready()
        assert clips()["van.mp4"]["revision"] > revision

        versions = len(site.get("models/", camera=gate)["results"])
        site.api.post(f"{camera}train/").raise_for_status()
        wait_until(lambda: len(site.get("models/", camera=gate)["results"]) > versions, 200)
        newest, *_, first = site.get("models/", camera=gate)["results"]
        for version in newest, first:
            site.api.post(f"models/{version['id']}/activate/").raise_for_status()
            check_once_ready()

        old = next(clip for clip in before["clips/"]["results"] if (clip["camera"], clip["name"]) == (yard, "van.mp4"))
        site.api.patch(f"cameras/{yard}/", json={"alarm_budget": 20}).raise_for_status()
        site.wait_for(f"cameras/{yard}/", 200, status="ready", scorer="pca", error="")
        assert site.get(f"clips/{old['id']}/")["revision"] > old["revision"]
        assert site.get("segments/", clip=old["id"])["results"]

        hook = next(row for row in before["destinations/"]["results"] if row["kind"] == "webhook")
        site.api.patch(f"destinations/{hook['id']}/", json={"url": receiver.url, "enabled": True}).raise_for_status()
        own = next(row for row in decided.values() if row["verdict_by"] == "bo")
        accounts["bo"].api.delete(f"segments/{own['id']}/verdict/").raise_for_status()
        message = wait_until(lambda: receiver.received)[0]
        assert Webhook(document(released, "secrets")["webhook"]).verify(message.body, message.headers)["type"]
        for picture in f"segments/{own['id']}/thumbnail/", f"{camera}poster/", f"{camera}motion-map/":
            site.api.get(picture).raise_for_status()
    site.manage("verify")


def test_cameras_are_renewed_once_from_their_originals_or_else_their_old_features(released):
    before = document(released, "answers")
    site = Stack(released / "data", PAUSE_INDEXING=1)
    accounts_on(site, released)
    (lost,) = site.rows("select id, uid from analysis_clip where name = 'cyclist again.mp4'")
    (site.data / "files/clips" / lost["uid"] / "original").unlink()

    def settled():
        busy = "select 1 from analysis_job where status in ('queued', 'running')"
        return not site.rows(f"{busy} union select 1 from analysis_camera where renewal != ''")

    def state():
        wait_until(settled, 200)
        return site.get("models/")["results"], site.get("clips/", purpose="review", status="done")["results"]

    with site:
        models, clips = state()
        new = [model for model in models if model["id"] not in {old["id"] for old in before["models/"]["results"]}]
        assert [(model["camera"], model["active"], model["motion_only"]) for model in new] == [(1, True, False)]
        assert [clip["id"] for clip in clips if clip["motion_only"]] == [lost["id"]]
        assert not site.get("jobs/", status="failed", kind="rescore")["results"]
        for old in before["segments/?quieted=any"]["results"]:
            if old["verdict"]:
                kept = site.get(f"segments/{old['id']}/")
                assert [kept[field] for field in DECISION] == [old[field] for field in DECISION]
    site.shell("from analysis.services import renewal; renewal.start_due()")
    assert settled()

    with site:
        assert state() == (models, clips)
        site.upload(1, released / "clips/cyclist again.mp4")
        site.wait_for(f"clips/{lost['id']}/", motion_only=False)


@pytest.mark.parametrize("scorer", ["graph", "graph-lstm", "pca"])
def test_a_model_file_still_finds_the_van(released, scorer):
    clips = [released / "clips" / name for name in ("van.mp4", "quiet.mp4")]
    command = load_command_class("analysis", "score")
    command.requires_system_checks = []
    options = ["--model", released / "models" / scorer, "--out", released / "out", "--jobs", 1]
    command.run_from_argv(["oddframe", "score", *map(str, [*clips, *options])])
    van, quiet = (document(released / "out", name) for name in ("van", "quiet"))
    assert (van["judgement"], van["provisional"], quiet["segments"]) == ("ok", False, [])
    assert max(van["scores"]) > max(quiet["scores"])
    assert any(segment["start"] < PASSES_AT + 2 and segment["end"] > PASSES_AT - 2 for segment in van["segments"])


def test_the_pipeline_is_called_as_it_was(released, tmp_path):
    class Hearing(pipeline.Listener):
        def opened(self, width, height, expected_duration, threshold):
            self.size, self.heard = (width, height), []

        def scores(self, first_frame, times, scores):
            self.heard[first_frame:] = scores

    facts = pipeline.extract(released / "clips/normal.mp4", tmp_path / "normal.features")
    assert isinstance(facts, pipeline.ClipFacts)
    assert (facts.width, facts.height, facts.frames, facts.notes, facts.recorded_at) == (320, 180, 300, [], None)
    assert (facts.duration, facts.footage_seconds, facts.damaged) == (pytest.approx(20), pytest.approx(20), False)
    model, listener = pipeline.train([tmp_path / "normal.features"], scorer="graph", seed=1), Hearing()
    result, facts = pipeline.score(
        released / "clips/van.mp4", model, features_out=tmp_path / "van.features", listener=listener
    )
    assert any(segment.start < PASSES_AT < segment.end and segment.reason for segment in result.segments)
    assert (listener.size, facts.frames, listener.heard) == ((320, 180), 120, pytest.approx(result.scores))
    assert pipeline.rescore(tmp_path / "van.features", model).scores == pytest.approx(result.scores, abs=1e-4)


@pytest.mark.parametrize("line", COMMANDS.strip().splitlines())
def test_a_command_takes_the_options_that_it_did(line):
    name, *arguments = line.split()
    parser = load_command_class(get_commands()[name], name).create_parser("oddframe", name)
    assert parser.parse_known_args(arguments)[1] == []


def promises(schema):
    """Each call with its parameters, fields and choices, and apart from those the fields that a request must have."""

    def walk(node, where):
        if "$ref" in node:
            node = schema["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        offered.update(f"{where} = {choice}" for choice in node.get("enum", []))
        if " sends" in where:
            required.update(f"{where} {name}" for name in node.get("required", []))
        for name, field in node.get("properties", {}).items():
            offered.add(f"{where} {name}")
            walk(field, f"{where} {name}")
        for part in [*node.get("allOf", []), *node.get("oneOf", []), *filter(None, [node.get("items")])]:
            walk(part, where)

    offered, required = set(), set()
    for path, methods in schema["paths"].items():
        for method, call in methods.items():
            name = f"{method} {path}"
            offered.add(name)
            parameters = {parameter["name"]: parameter for parameter in call.get("parameters", [])}
            needed = [key for key, parameter in parameters.items() if parameter.get("required")]
            fields = {key: parameter["schema"] for key, parameter in parameters.items()}
            walk({"properties": fields, "required": needed}, f"{name} sends in its address")
            answers = {f"gets {status}": answer for status, answer in call["responses"].items() if status < "300"}
            for role, body in {"sends": call.get("requestBody", {}), **answers}.items():
                for content in body.get("content", {}).values():
                    walk(content.get("schema", {}), f"{name} {role}")
    return offered, required


def test_every_rest_call_takes_and_gives_what_it_did(released):
    offered, required = promises(document(released, "schema"))
    offered_now, required_now = promises(SchemaGenerator().get_schema(public=True))
    assert len(offered) > 1000 and offered - offered_now == set()
    assert {field for field in required_now - required if field.partition(" sends")[0] in offered} == set()

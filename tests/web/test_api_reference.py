"""What the reference says of each call."""

import json

import pytest

from analysis.api.reference import schema_document
from analysis.api.summaries import BODIES, SUMMARIES
from tests import alerting, clips
from tests.cameras import mediamtx
from tests.furniture import furnish
from tests.web.conftest import client_of

receiver = alerting.receiver


@pytest.fixture
def stream_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    clips.numbered(folder / "a.mp4", frames=10)
    with mediamtx(folder) as server, server.sender("gate", folder / "a.mp4"):
        yield server.url("gate")


def operations():
    paths = json.loads(schema_document())["paths"]
    return {each["operationId"]: (method, path, each) for path in paths for method, each in paths[path].items()}


def test_every_call_has_a_summary_of_its_own():
    summaries = {name: operation.get("summary") for name, (*_, operation) in operations().items()}
    assert summaries == SUMMARIES
    assert len(set(summaries.values())) == len(summaries)


def test_every_json_body_has_an_example_that_its_call_accepts(admin, camera, receiver, stream_url, tmp_path):
    ids = furnish(admin, camera, receiver, tmp_path, "graph")
    camera.clips.filter(pk=ids["clips"]).update(judgement="wrong_view")  # so that there is a view to accept
    ours = {"camera": camera.pk, "clip": ids["clips"], "url": receiver.url, "destination": ids["destinations"]}
    ours["stream_url"] = stream_url
    tried = set()
    for name, (method, path, operation) in operations().items():
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            example = {field: ours.get(field, value) for field, value in body["example"].items()}
            for rows in example.keys() & {"incidents", "segments"}:
                example[rows] = [each | {"id": ids[rows]} for each in body["example"][rows]]
            if name == "grants_create":
                example["username"] = client_of("bob").user.username
            answer = getattr(admin, method)(path.format(id=ids[path.split("/")[3]]), example)
            assert answer.status_code < 300, (name, answer.json())
            tried.add(name)
    assert tried == set(BODIES)

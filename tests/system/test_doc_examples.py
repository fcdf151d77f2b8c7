"""The examples of docs/api.md and docs/integrations.md, run as they stand against a real site."""

import json
import re
import subprocess
import sys

from tests.clips import fast_mover, walkway
from tests.programs import program
from tests.servers import listens, running
from tests.stack import ROOT, free_port, wait_until


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))


def test_the_examples_do_what_the_docs_say(stack, tmp_path):
    program("curl")
    program("jq")
    walkway(tmp_path / "normal.mp4", seconds=20)
    fast_mover(tmp_path / "today.mp4")
    fast_mover(tmp_path / "20270104_210200.mp4", seed=101)
    port = free_port()
    hook = {"name": "Example", "url": f"http://127.0.0.1:{port}/", "enabled": False}
    destination = stack.api.post("destinations/", json=hook).json()
    path = f"destinations/{destination['id']}/"
    env = stack.env | {"ODDFRAME_URL": stack.url, "ODDFRAME_TOKEN": stack.admin.token, "no_proxy": "127.0.0.1"}
    env |= {"WEBHOOK_SECRET": destination["secret"], "PORT": str(port)}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    *segments, resumed = run("bash", "-euo", "pipefail", "-c", examples("api.md", "bash"))
    assert json.loads(segments[0])["reason"] in (tmp_path / "segments.csv").read_text(encoding="utf-8")
    flagged = stack.get(f"segments/{json.loads(segments[0])['id']}/")
    assert resumed == f"clip {flagged['clip']}, sent before: true"

    heard = tmp_path / "heard"
    with running([sys.executable, "-c", examples("integrations.md", "python")], heard, env=env):
        wait_until(lambda: listens(port))
        stack.api.patch(path, json={"enabled": True, "cameras": [flagged["camera"]]})
        try:
            *scores, confirmed = run(sys.executable, "-c", examples("api.md", "python"))
            wait_until(lambda: f"segment.flagged {stack.url}/clips/" in heard.read_text(), 30)
            sent = stack.get("deliveries/", destination=destination["id"])["results"][0]["payload"]
        finally:
            stack.api.delete(path)
    assert scores[0].startswith("From frame 0 ")
    [segment] = stack.get("segments/", camera=flagged["camera"], verdict="confirmed")["results"]
    assert confirmed == f"Confirmed: {segment['reason']}"
    assert shape_of(sent) == shape_of(json.loads(examples("integrations.md", "json")))


def shape_of(value):
    return {key: shape_of(inner) for key, inner in value.items()} if isinstance(value, dict) else type(value)

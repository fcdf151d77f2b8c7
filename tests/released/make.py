"""Makes 0.2.0.tar.xz with the code of that release: `python tests/released/make.py`, in a clone that has its commit.

Run it only to add something to the archive. All the footage is drawn. The archive holds:

    data/          a data folder, as a stopped site leaves it, with one clip still waiting
    backup/        that site's backup
    clips/         the files that it was given
    models/        what `train` wrote for each scorer but stacked-ae, whose weights are too large to commit
    answers.json   what the site answered to each GET; for a file, its SHA-256
    schema.json    its OpenAPI schema
    secrets.json   the password, the users' tokens and the webhook's signing secret
"""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "4141740"
HERE = Path(__file__).resolve().parent
SKY = [[0, 0], [1, 0], [1, 0.1], [0, 0.1]]
LISTS = ("users", "grants", "cameras", "models", "clips", "destinations", "deliveries", "audit")


def draw_clips(folder):
    from ml import demo
    from tests import clips

    def walkway(name, seconds, seed, *passing):
        incidents = [(kind, seconds / 2) for kind in passing]
        pictures = list(demo.walkway(seconds, seed=seed, incidents=incidents, size=(320, 180)))
        clips.encode(folder / f"{name}.mp4", pictures, rate=demo.RATE, options={"crf": "29", "g": "150", "bf": "2"})

    folder.mkdir()
    walkway("normal", 20, 1)
    walkway("cyclist", 8, 100, "cyclist")
    walkway("cyclist again", 8, 101, "cyclist")
    walkway("van", 8, 102, "van")
    walkway("quiet", 4, 2)
    walkway("waiting", 3, 3)
    clips.numbered(folder / "covered.mkv", metadata={"creation_time": "2024-03-05T10:11:12Z"})
    (folder / "broken.mp4").write_text("No video")


def use(site, clips, receiver):
    """A little of everything that people store. Returns their secrets."""
    from tests.stack import PASSWORD

    def call(who, method, path, **body):
        return who.api.request(method, path, json=body).raise_for_status().json()

    def settle():
        site.wait_until(lambda: not site.rows("select 1 from analysis_job where status in ('queued', 'running')"), 280)

    def alarm_of(name):
        return site.get("segments/", clip=ids[name], ordering="-peak")["results"][0]

    admin = site.admin
    gate = call(admin, "POST", "cameras/", name="Gate", zones=[SKY], alarm_budget=12, retention_days=36500)["id"]
    yard = call(admin, "POST", "cameras/", name="Yard", scorer="pca")["id"]
    untrained = site.make_camera("Ворота")
    ana = site.make_user("ana", {gate: "reviewer", yard: "viewer"})
    bo = site.make_user("bo", {gate: "admin"})
    call(admin, "PATCH", f"users/{call(admin, 'POST', 'users/', username='gone')['id']}/", active=False)
    events = ["segment.flagged", "verdict.changed"]
    hook = call(admin, "POST", "destinations/", name="Guard room", url=receiver.url, events=events, cameras=[gate])
    chat = call(admin, "POST", "destinations/", name="Chat", url=f"json://{receiver.address}", kind="apprise")

    for camera in gate, yard:
        site.upload(camera, clips / "normal.mp4", "normal")
    settle()
    names = ["cyclist.mp4", "cyclist again.mp4", "van.mp4", "quiet.mp4", "covered.mkv", "broken.mp4"]
    ids = {Path(name).stem: site.upload(gate, clips / name) for name in names}
    site.upload(yard, clips / "van.mp4")
    site.upload(untrained, clips / "quiet.mp4")
    settle()

    call(admin, "PATCH", f"clips/{ids['van']}/", recorded_at="2024-03-05T09:00:00Z")
    call(ana, "PUT", f"segments/{alarm_of('cyclist')['id']}/verdict/", verdict="false_alarm", note="Le facteur, à vélo")
    van = alarm_of("van")
    van = call(bo, "PATCH", f"segments/{van['id']}/", start=van["start"] + 0.4, revision=van["revision"])
    call(bo, "PUT", f"segments/{van['id']}/verdict/", verdict="confirmed", note="A van\non the <footpath>")
    call(admin, "POST", f"clips/{ids['quiet']}/curves/", scorer="pca")
    settle()
    call(ana, "POST", "segments/", clip=ids["quiet"], start=1, end=2, note="Missed")
    settle()
    assert site.get("segments/", quieted="true")["results"]

    site.wait_until(lambda: not site.get("deliveries/", status="pending")["results"])
    for destination in hook, chat:  # their port will be somebody else's by the time of a test
        call(admin, "PATCH", f"destinations/{destination['id']}/", enabled=False)
    tokens = {account.name: account.token for account in (admin, ana, bo)}
    return {"password": PASSWORD, "tokens": tokens, "webhook": hook["secret"]}


def answers_of(site):
    paths = [*(f"{name}/" for name in LISTS), "tokens/?everyone=true", "segments/?quieted=any"]
    for clip in site.get("clips/")["results"]:
        paths.append(f"clips/{clip['id']}/original/")
        if clip["status"] == "done" and clip["purpose"] == "review":
            paths += [f"clips/{clip['id']}/{part}/" for part in ("scores", "curves", "video", "poster")]
    answers = {}
    for path in paths:
        answer = site.api.get(path).raise_for_status()
        is_json = answer.headers["content-type"].startswith("application/json")
        answers[path] = answer.json() if is_json else hashlib.sha256(answer.content).hexdigest()
    return answers


def make(out):
    from tests.receivers import receiving
    from tests.stack import Stack

    draw_clips(out / "clips")
    with receiving() as receiver, Stack(out / "data") as site:
        documents = {"secrets": use(site, out / "clips", receiver), "answers": answers_of(site)}
        documents["schema"] = site.get("schema/", format="json")
    for name, document in documents.items():
        (out / f"{name}.json").write_text(json.dumps(document))
    site.manage("import", out / "clips/waiting.mp4", "--camera", "Gate")
    with closing(sqlite3.connect(site.data / "oddframe.sqlite3")) as database:  # forget this machine's name
        database.executescript("update analysis_job set worker = ''; delete from analysis_worker; vacuum")
    site.manage("backup", out / "backup")
    for scorer in "graph", "graph-lstm", "pca":
        site.manage("train", out / "clips/normal.mp4", "--scorer", scorer, "--out", out / "models" / scorer)
    site.log_path.unlink()
    for folder in "run", "scratch", "cache":
        shutil.rmtree(site.data / folder, ignore_errors=True)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with TemporaryDirectory() as code, TemporaryDirectory() as out:
        source = subprocess.run(["git", "archive", COMMIT], cwd=HERE.parent.parent, capture_output=True, check=True)
        subprocess.run(["tar", "-x"], cwd=code, input=source.stdout, check=True)
        os.chdir(code)
        sys.path.insert(0, code)
        make(Path(out))
        with tarfile.open(HERE / "0.2.0.tar.xz", "w:xz", preset=9) as archive:
            archive.add(out, ".", filter=anonymous)

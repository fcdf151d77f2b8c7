"""A real Oddframe, started the way a user starts it, for tests and benchmarks to talk to."""

import json
import os
import random
import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from pathlib import Path

import httpx
import psutil

from ml.appearance import weights

ROOT = Path(__file__).resolve().parent.parent
MANAGE = [sys.executable, str(ROOT / "manage.py")]
PASSWORD = "a password for tests only"
# Every queue is served, and torch is loaded once.
FEW_WORKERS = "scoring,training,autoencoders media,quick"
ALL_WORKERS = "scoring scoring training autoencoders media quick"  # the default set for two cores, kept running

MAKE_USER = """
from django.contrib.auth.models import User
from django.core.management import call_command
from analysis.models import Grant

user, _ = User.objects.get_or_create(username={name!r}, defaults={{"is_superuser": {admin!r}}})
if not (user.password and user.has_usable_password()):
    user.set_password({password!r})
    user.save()
for camera, role in {roles!r}.items():
    Grant.objects.update_or_create(user=user, camera_id=camera, defaults={{"role": role}})
call_command("token", user.username)
"""


# Below those that the system gives to connections, one of which could take it before its server has started.
_ports = cycle(random.SystemRandom().sample(range(15_000, 32_000), 5_000))


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_ports))):
            return port


def wait_until(check, timeout=90, what=None, pause=None):
    """Call `check` until it returns something true, and return that."""
    began = time.monotonic()
    while not (result := check()):
        if (waited := time.monotonic() - began) > timeout:
            raise TimeoutError(f"Waited {timeout} s for {what or check}")
        time.sleep(pause or min(max(0.05, waited / 20), 0.5))  # asking takes time from what is awaited
    return result


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Account:
    url: str
    name: str
    token: str
    password: str = PASSWORD
    _cookies: dict = field(default_factory=dict)

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"}

    @cached_property
    def api(self):
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=self.headers, timeout=60, trust_env=False)

    def cookies(self):
        """Those of a signed-in browser. Signing in is slow by design, so a session is used while it lasts."""
        with httpx.Client(base_url=self.url, cookies=self._cookies, timeout=60, trust_env=False) as browser:
            if not (self._cookies and browser.get("/api/v1/tokens/").is_success):
                browser.cookies.clear()
                browser.get("/accounts/login/")
                form = {"username": self.name, "password": self.password}
                answer = browser.post(
                    "/accounts/login/", data=form, headers={"X-CSRFToken": browser.cookies["csrftoken"]}
                )
                assert answer.is_redirect, f"{self.name} could not sign in"
                self._cookies = dict(browser.cookies)
        return self._cookies


class Site:
    """What can be done to a site, however its processes were started. Settings are named without `ODDFRAME_`."""

    wait_until = staticmethod(wait_until)

    def __init__(self, data, port=None, **settings):
        self.data = Path(data)
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        outside = {name: value for name, value in os.environ.items() if not name.startswith("ODDFRAME_")}
        settings = {"DATA": data, "TIME_ZONE": "UTC", "WEIGHTS": weights.folder(), **settings}
        ours = {f"ODDFRAME_{name}": str(value) for name, value in settings.items()}
        self.env = outside | ours | {"AWS_EC2_METADATA_DISABLED": "true", "OMP_NUM_THREADS": "1"}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Every process would compile the project anew.

    def manage(self, *arguments, check=True):
        """Run a command on this site's data. Returns the finished process, with its output as text."""
        done = subprocess.run([*MANAGE, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def shell(self, code):
        """Run Python with Django set up on this site's data. Returns what it prints."""
        return self.manage("shell", "--verbosity", "0", "--command", code).stdout

    def query(self, expression):
        """The JSON value of an expression, in which the models of `analysis` have their names."""
        code = f"import json; from analysis.models import *; print(json.dumps({expression}, default=str))"
        return json.loads(self.shell(code))

    def rows(self, sql):
        """Straight from SQLite, which answers at once, and whatever has been killed."""
        with closing(sqlite3.connect(self.data / "oddframe.sqlite3", timeout=30)) as database:
            database.row_factory = sqlite3.Row
            return database.execute(sql).fetchall()

    def make_user(self, name, roles=None, admin=False):
        """`roles` maps a camera's id to "viewer", "reviewer" or "admin"."""
        printed = self.shell(MAKE_USER.format(name=name, admin=admin, password=PASSWORD, roles=roles or {}))
        return Account(self.url, name, token=printed.split()[-1])

    @cached_property
    def admin(self):
        return self.make_user("admin", admin=True)

    @property
    def api(self):
        return self.admin.api

    def is_healthy(self):
        try:
            return httpx.get(f"{self.url}/healthz", timeout=10, trust_env=False).is_success
        except httpx.TransportError:
            return False

    def get(self, path, **params):
        return self.api.get(path, params=params or None).raise_for_status().json()

    def make_camera(self, name):
        return self.api.post("cameras/", json={"name": name}).raise_for_status().json()["id"]

    def upload(self, camera, path, purpose="review"):
        with Path(path).open("rb") as file:
            answer = self.api.post("clips/", data={"camera": camera, "purpose": purpose}, files={"file": file})
        return answer.raise_for_status().json()["id"]

    def wait_for(self, path, timeout=120, **fields):
        """Wait until the object at `path` has these values; a tuple stands for any of its members."""
        wanted = {name: value if isinstance(value, tuple) else (value,) for name, value in fields.items()}
        seen = {}

        def arrived():
            seen.update(self.get(path))
            return all(seen[name] in values for name, values in wanted.items())

        try:
            wait_until(arrived, timeout)
        except TimeoutError:
            raise TimeoutError(f"Waited {timeout} s for {path} to have {fields}. It is {seen}") from None
        return seen

    def finished_clip(self, clip, timeout=120):
        return self.wait_for(f"clips/{clip}/", timeout, status=("done", "failed"))


class Stack(Site):
    """One `up`. Use it in a `with`, or call `start` and `stop`. `WORKERS=""` gives the default set of workers."""

    def __init__(self, data, port=None, command=MANAGE, **settings):
        super().__init__(data, port, **{"WORKERS": FEW_WORKERS, **settings})
        self.command = command
        self.log_path = self.data.with_name(f"{self.data.name}.log")
        self.process = None

    @property
    def log(self):
        """All that the processes have printed since the last start."""
        return self.log_path.read_text()

    @property
    def password_link(self):
        found = re.search(r"http\S+/set-password/\S+", self.log)
        return found and found.group()

    def start(self):
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("w") as log:
            command = [*self.command, "up", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.log_path.parent, stdout=log, stderr=log)
        try:
            wait_until(lambda: "is running at" in self.log or self.process.poll() is not None, what="`up` to start")
            assert self.process.poll() is None, self.log
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def children(self, word=""):
        """The live processes under `up` that have this in their command: "valkey", "serve ", "scoring" ..."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            try:
                # Past the program's and the script's folders, whose names could hold any word.
                command = " ".join(Path(part).name for part in child.cmdline())
                if is_running(child) and word in f"{child.name()} {command}":
                    found.append(child)
            except psutil.NoSuchProcess:
                continue
        return found

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

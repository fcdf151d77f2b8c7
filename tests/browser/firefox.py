"""Stock Firefox, through WebDriver BiDi. Playwright needs its own build, or commands that Firefox ESR lacks."""

import base64
import json
import os
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.programs import program
from tests.stack import free_port, wait_until

# It reaches the site by address, and nothing else.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "network.connectivity-service.enabled": False}


class Tab:
    """The few methods of Playwright's Page that the tests need, under the same names."""

    def __init__(self, socket, site, account):
        self.socket, self.site = socket, site
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": 1440, "height": 900})
        for name, value in account.cookies().items():
            cookie = {"name": name, "value": {"type": "string", "value": value}, "domain": "127.0.0.1"}
            self.send("storage.setCookie", cookie=cookie)

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv(timeout=90))
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, path):
        self.send("browsingContext.navigate", context=self.context, url=self.site.url + path, wait="complete")

    def evaluate(self, expression):
        as_json = f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))"
        answer = self.send("script.evaluate", expression=as_json, target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def press(self, character):
        strokes = [{"type": kind, "value": character} for kind in ("keyDown", "keyUp")]
        self.send("input.performActions", context=self.context, actions=[{"type": "key", "id": "", "actions": strokes}])

    def screenshot(self, clip):
        box = {name: round(value) for name, value in clip.items()}  # a fraction of a pixel would leave a white rim
        answer = self.send("browsingContext.captureScreenshot", context=self.context, clip={"type": "box", **box})
        return base64.b64decode(answer["data"])


@contextmanager
def firefox(site, account, folder):
    """A signed-in tab. To play H.264, Firefox needs the system's libavcodec."""
    port, log = free_port(), folder / "firefox.log"
    (folder / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in PREFERENCES.items()))
    command = [program("firefox-esr", "firefox"), "--headless", "--profile", folder, f"--remote-debugging-port={port}"]
    with log.open("w") as output:
        process = subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}, stdout=output, stderr=output)
    try:
        wait_until(lambda: "BiDi listening" in log.read_text() or process.poll() is not None, what="Firefox to start")
        assert process.poll() is None, log.read_text()
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None, ping_interval=None) as socket:
            yield Tab(socket, site, account)
    finally:
        process.terminate()
        process.wait(30)

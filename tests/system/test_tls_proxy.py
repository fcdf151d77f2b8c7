"""The nginx configuration in docs/operations.md, run as it is written there."""

import re
import ssl
import subprocess

import httpx
from websockets.sync.client import connect

from tests import servers
from tests.programs import program
from tests.stack import PASSWORD, ROOT, Stack, free_port, wait_until


def nginx_config(port, upstream):
    server = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "operations.md").read_text(), re.DOTALL)[1]
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{upstream}")
    folders = " ".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    frame = "daemon off; master_process off; pid nginx.pid; events {}"
    return f"{frame} http {{ access_log off; {folders} {server.replace('/etc/ssl/oddframe/', '')} }}"


def test_sign_in_uploads_and_sockets_work_behind_the_proxy(tmp_path):
    nginx, port = program("nginx"), free_port()
    public = f"https://127.0.0.1:{port}"
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=oddframe"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
    site = Stack(tmp_path / "data", PUBLIC_URL=public, WORKERS="quick")
    (tmp_path / "nginx.conf").write_text(nginx_config(port, site.port))
    proxy = servers.running([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], tmp_path / "nginx.log")

    with site, proxy, httpx.Client(base_url=public, verify=trust, headers={"Origin": public}, timeout=60) as browser:
        assert site.password_link.startswith(public)
        camera = site.make_camera("Gate")
        site.make_camera("Yard")
        wait_until(lambda: servers.listens(port), what="nginx")

        def as_page():
            return {"X-CSRFToken": browser.cookies["csrftoken"]}

        assert "max-age" in browser.get("/accounts/login/").headers["strict-transport-security"]
        browser.post("/accounts/login/", data={"username": "admin", "password": PASSWORD}, headers=as_page())
        assert all(cookie.secure for cookie in browser.cookies.jar)
        assert browser.get("/api/v1/cameras/?limit=1").json()["next"].startswith(public)
        large = {"file": ("gate.mp4", bytes(3 * 10**6))}
        assert browser.post("/api/v1/clips/", data={"camera": camera}, files=large, headers=as_page()).is_success
        cookie = {"Cookie": f"sessionid={browser.cookies['sessionid']}"}
        address = f"wss://127.0.0.1:{port}/ws/events/"
        with connect(address, ssl=trust, origin=public, additional_headers=cookie, proxy=None) as events:
            assert events.ping().wait(30)

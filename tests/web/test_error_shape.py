"""Every error under /api/ has the one shape, whichever layer it comes from."""

from analysis.api import monitoring
from analysis.uploads import records
from tests.results import upload
from tests.serving import bearer, serving


def crash(*_, **__):
    raise RuntimeError("a private detail")


def test_every_error_has_the_one_shape(admin, viewer, camera, tmp_path, monkeypatch):
    (tmp_path / "clip").write_bytes(b"few bytes")
    clip = upload(admin, camera, tmp_path / "clip").json()["id"]
    monkeypatch.setattr(monitoring, "site_status", crash)
    monkeypatch.setattr(records, "begin", crash)
    json, tus = {"Content-Type": "application/json"}, {"Tus-Resumable": "1.0.0", "Upload-Metadata": "camera MQ=="}
    cases = [
        (400, "POST", "v1/cameras/", json, b"{"),
        (400, "POST", "v1/cameras/", json, b"[]"),
        (400, "POST", "v1/cameras/", json, b"[" * 100_000),
        (400, "POST", "v1/cameras/", json, b'{"name": "\\ud800"}'),
        (400, "POST", "v1/cameras/", json, b'{"name": "a", "alarm_budget": 1' + b"0" * 400 + b"}"),
        (400, "POST", "v1/clips/", {"Content-Type": "multipart/form-data"}, b"x"),
        (400, "GET", "v1/cameras/", {"Host": "unknown.invalid"}, None),
        (400, "GET", f"v1/models/?camera={2**63}", {}, None),
        (400, "GET", f"v1/grants/?user={-(2**64)}", {}, None),
        (400, "GET", "v1/audit/?after=0001-01-01T00:00:00%2B14:00", {}, None),
        (400, "GET", "v1/segments/?recorded_before=9999-12-31T23:59:59-14:00", {}, None),
        (400, "GET", f"v1/clips/{clip}/original/", {"Range": "bytes=x"}, None),
        (401, "GET", "v1/cameras/", {"Authorization": "Bearer wrong"}, None),
        (403, "GET", "v1/users/", bearer(viewer), None),
        (404, "GET", "v1/cameras", {}, None),
        (404, "GET", "v1/cameras/0/", {}, None),
        (404, "GET", "v2/cameras/", {}, None),
        (405, "PUT", "v1/cameras/", {}, None),
        (405, "POST", "v1/docs/", {}, None),
        (405, "GET", "v1/uploads/", {}, None),
        (409, "POST", "v1/cameras/", json, b'{"name": "Gate"}'),
        (412, "POST", "v1/uploads/", {}, None),
        (413, "POST", "v1/cameras/", json, b" " * 3_000_000),
        (415, "POST", "v1/cameras/", {"Content-Type": "text/plain"}, b"x"),
        (416, "GET", f"v1/clips/{clip}/original/", {"Range": "bytes=99-"}, None),
        (500, "GET", "v1/status/", {}, None),
        (500, "POST", "v1/uploads/", tus | {"Upload-Length": "9"}, None),
    ]
    with serving() as site:
        answers = [
            site.request(method, f"/api/{path}", headers=bearer(admin) | headers, content=body)
            for _, method, path, headers, body in cases
        ]
    assert [
        (case[:3], got.status_code) for case, got in zip(cases, answers, strict=True) if got.status_code != case[0]
    ] == []
    for answer in answers:
        assert answer.headers["content-type"] == "application/json", answer.url
        error = answer.json()["error"]
        assert {name: type(value) for name, value in error.items()} == {"code": str, "message": str, "fields": dict}
        assert "private" not in error["message"]

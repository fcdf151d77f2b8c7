"""Every URL and socket, as a stranger, as a user of another camera and in each role."""

import base64
import io
import re
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from asgiref.sync import async_to_sync
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from analysis.consumers.routing import application as sockets
from tests import alerting
from tests.furniture import PRIVATE, furnish
from tests.serving import bearer, browser_of, serving
from tests.web.routes import ADMIN, CAST, SOCKETS, TUS_CALLS, call_rules, page_rules

receiver = alerting.receiver
API = "api/v1/"
PAGE_OBJECTS = {"cameras": "cameras", "clips": "clips", "people": "users"}


def template_of(pattern):
    return re.sub(r"\(\?P<pk>.*?\)|<int:pk>|[$^]", lambda found: "{id}" * (len(found[0]) > 1), str(pattern))


def django_routes(resolver, prefix=""):
    for each in resolver.url_patterns:
        path = prefix + template_of(each.pattern)
        yield from django_routes(each, path) if isinstance(each, URLResolver) else [(path, each)]


def methods_of(view):
    """None for a page that takes any method and only ever reads."""
    if hasattr(view, "actions"):
        return {method.upper() for method in view.actions} - {"HEAD"}
    kind = getattr(view, "view_class", None)
    return kind and {method for method in ("GET", "POST", "PATCH", "DELETE") if method in kind()._allowed_methods()}


def allows(least, name):
    return CAST.index(name) >= CAST.index(least)


def ask(client, method, path, body):
    """Whatever it changes is undone."""
    if "file" in body:
        body["file"].seek(0)
    if method in ("GET", "DELETE"):
        path, body = f"{path}?{urlencode(body)}", None
    options = {} if method == "GET" else {"format": "multipart" if "file" in (body or {}) else "json"}
    cookies = client.cookies.copy()
    with transaction.atomic():
        answer = getattr(client, method.lower())(path, body, **options)
        answer.whole = async_to_sync(gather)(answer) if answer.streaming else answer.content
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.update(cookies)
    return answer


async def gather(answer):
    return b"".join([part async for part in answer])


def fault_in(answer, rule, name, is_page):
    if "default-src 'self'" not in answer.get("Content-Security-Policy", ""):
        return "no content security policy"
    if name in ("stranger", "outsider") and PRIVATE.encode() in answer.whole:
        return "it shows what is private"
    if allows(rule.least, name) or name in rule.also:
        wanted = rule.statuses
    elif name == "stranger":
        wanted = (302,) if is_page and answer.get("Location", "").startswith(reverse("login")) else (401,)
    else:
        wanted = (404,) if rule.hidden or (name == "outsider" and rule.least != ADMIN) else (403,)
    return None if answer.status_code in wanted else f"{answer.status_code}, not {wanted}"


def walk_django(cast, ids, hook):
    file = io.BytesIO(b"any bytes")
    file.name = "new.mp4"
    pages, calls = page_rules(), call_rules(ids, hook, file)
    browsers = {name: browser_of(member) for name, member in cast.items()}
    forged = browser_of(cast["admin"], enforce_csrf_checks=True)
    for template, route in django_routes(get_resolver()):
        is_page = not template.startswith(API)
        rules = pages.pop(route.name, None) if is_page else calls.pop(template.removeprefix(API), None)
        if rules is None or set(rules) != (methods_of(route.callback) or {"GET"}):
            yield f"{template} has a method or is a route that routes.py does not know"
            continue
        collection = template.removeprefix(API).split("/")[0]
        path = "/" + re.sub("<.*?>", "x", template).format(id=ids.get(PAGE_OBJECTS.get(collection, collection)))
        for method, rule in rules.items():
            for name in CAST:
                for client in [browsers[name]] if is_page else [browsers[name], cast[name]]:
                    if fault := fault_in(ask(client, method, path, rule.body), rule, name, is_page):
                        yield f"{method} {template} as {name}: {fault}"
            if method != "GET" and ask(forged, method, path, rule.body).status_code != 403:
                yield f"{method} {template} needs no CSRF token"
    yield from (f"{gone} is in routes.py but is no route" for gone in [*pages, *calls])


def walk_sockets(cast, ids, site):
    *templates, anything_else = (template_of(route.pattern) for route in sockets.routes)
    assert (set(templates), anything_else) == (set(SOCKETS), "")
    for template, least in [*SOCKETS.items(), ("ws/unknown/", None)]:
        address = site.base_url.copy_with(scheme="ws", path="/" + template.format(id=ids["clips"]))
        for name, member in cast.items():
            opened, origin = False, str(site.base_url)
            with (
                suppress(InvalidStatus),
                connect(str(address), origin=origin, additional_headers=bearer(member), proxy=None),
            ):
                opened = True
            if opened != bool(least and allows(least, name)):
                yield f"{template} as {name}: {'opened' if opened else 'refused'}"


def walk_tus(cast, ids, site):
    documented = site.get(f"/{API}schema/", headers=bearer(cast["admin"])).json()["paths"]
    tus = {
        path.removeprefix(f"/{API}"): set(map(str.upper, documented[path]))
        for path in documented
        if "/uploads/" in path
    }
    assert tus == {path: set(methods) for path, methods in TUS_CALLS.items()}
    headers = {
        "Tus-Resumable": "1.0.0",
        "Upload-Length": "9",
        "Upload-Offset": "0",
        "Upload-Metadata": f"camera {base64.b64encode(str(ids['cameras']).encode()).decode()}",
        "Content-Type": "application/offset+octet-stream",
    }

    def call(name, method, path=f"/{API}uploads/"):
        return site.request(method, path, headers=headers | bearer(cast[name]))

    upload = call("reviewer", "POST").headers["Location"]
    for name in sorted(CAST, key="reviewer".__eq__):  # the sender last, who ends it
        for method, least in TUS_CALLS["uploads/"].items():
            wanted = (201, 204) if allows(least, name) else ({"stranger": 401, "outsider": 404}.get(name, 403),)
            if (status := call(name, method).status_code) not in wanted:
                yield f"{method} uploads/ as {name}: {status}"
        for method in TUS_CALLS["uploads/{id}/"]:
            wanted = {"stranger": (401,), "reviewer": (200, 204)}.get(name, (404,))
            if (status := call(name, method, upload).status_code) not in wanted:
                yield f"{method} of an upload as {name}: {status}"


@pytest.fixture
def cast(request):
    return {name: request.getfixturevalue(name) for name in CAST}


def test_each_route_admits_just_those_whom_it_should(cast, camera, receiver, tmp_path):
    ids = furnish(cast["admin"], camera, receiver, tmp_path, "pca")
    faults = list(walk_django(cast, ids, receiver.url))
    with serving() as site:
        faults += [*walk_sockets(cast, ids, site), *walk_tus(cast, ids, site)]
    assert not faults, "\n".join(faults)

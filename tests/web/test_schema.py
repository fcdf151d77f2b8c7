"""The OpenAPI schema is exact: seeded requests made from it, sound and unsound, find no crash and no mismatch."""

import os

import schemathesis
from django.core.management import call_command
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from analysis.api.reference import schema_document
from analysis.uploads import protocol, records
from tests import alerting
from tests.furniture import furnish
from tests.serving import bearer, serving

receiver = alerting.receiver
# Raise these for a deeper search.
SEED, EXAMPLES = int(os.environ.get("SCHEMA_SEED", 1)), int(os.environ.get("SCHEMA_EXAMPLES", 2))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
schemathesis.serializer.alias(protocol.CONTENT_TYPE, "application/octet-stream")
# What is deleted goes last, and before what it belongs to.
DELETIONS = (
    *("uploads", "tokens", "grants", "summary-schedules", "destinations"),
    *("evidence", "incidents", "segments", "clips", "cameras"),
)


def collection_of(operation):
    return operation.path.split("/")[3]


def turn_of(operation):
    method = operation.method.upper()
    if method == "DELETE":
        return 2 + DELETIONS.index(collection_of(operation)), -len(operation.path)
    return int(method != "GET"), 0


def has_inputs(operation):
    return any(len(inputs) for inputs in (operation.query, operation.body, operation.headers))


def aim(case, ids, hook):
    """Made-up ids would hardly ever get past a 404. No made-up address may become a destination."""
    if "id" in case.path_parameters and collection_of(case.operation) in ids:
        case.path_parameters["id"] = ids[collection_of(case.operation)]
    if isinstance(case.body, dict):
        known = {"camera": ids["cameras"], "clip": ids["clips"], "user": ids["users"]}
        case.body |= {name: pk for name, pk in known.items() if isinstance(case.body.get(name), int)}
        if "://" in str(case.body.get("stream_url")):  # nor be tried as a camera
            case.body["stream_url"] = hook
        if "url" in case.body:
            case.body["url"] = hook.replace("http", "json") if case.body.get("kind") == "apprise" else hook


def test_the_schema_is_valid_and_made_without_a_guess(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


def test_requests_made_from_the_schema_find_no_crash_and_no_mismatch(admin, camera, receiver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where Hypothesis keeps its notes
    ids = furnish(admin, camera, receiver, tmp_path, "graph")
    ids["uploads"] = str(records.begin(user=admin.user, camera_id=camera.pk, name="a", purpose="review", length=999).pk)
    (tmp_path / "schema.json").write_bytes(schema_document())
    schema = schemathesis.openapi.from_path(tmp_path / "schema.json")
    operations = sorted((result.ok() for result in schema.get_all_operations()), key=turn_of)
    faults, succeeded = {}, set()

    def fuzz(operation, mode, address):
        @seed(SEED)
        @settings(
            max_examples=EXAMPLES if has_inputs(operation) else 1,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=HealthCheck,
        )
        @given(operation.as_strategy(generation_mode=mode))
        def run(case):
            aim(case, ids, receiver.url)
            response = case.call(base_url=address, headers=bearer(admin), allow_redirects=False, timeout=60)
            if response.status_code < 300:
                succeeded.add(operation.label)
            try:
                case.validate_response(response, checks=CHECKS)
            except FailureGroup as group:
                faults[operation.label] = group.message

        run()

    with serving() as site:
        for operation in operations:
            for mode in GenerationMode if has_inputs(operation) else [GenerationMode.POSITIVE]:
                fuzz(operation, mode, str(site.base_url))
    assert not faults, "\n\n".join(f"{label}\n{fault}" for label, fault in faults.items())
    assert len(succeeded) > 0.7 * len(operations), {each.label for each in operations} - succeeded
    assert receiver.received == []

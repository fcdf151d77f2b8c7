"""The wrong things that release 0.2.0 could store are put right on opening, in either database."""

import json
import sqlite3
from contextlib import closing

from analysis.storage import checksum
from tests import servers
from tests.stack import Site
from tests.system.test_released import released  # noqa: F401

FAULTS = """
INSERT INTO analysis_camera (name, scorer, alarm_budget, zones, synthetic, tuning_revision, created_at)
VALUES ('ворота', 'graph', 10, '[]', 0, 0, datetime()), ('ВОРОТА (2)', 'graph', 10, '[]', 0, 0, datetime());

UPDATE analysis_clip SET reading_notes = '["The file is cut short; it was read as far as it goes."]' WHERE id = 5;
UPDATE analysis_clip SET width = 16, height = 16 WHERE id = 6;

-- Gate's normal clip was left out, and its zone was removed since. Yard's only normal clip was moved to review.
UPDATE analysis_modelversion SET summary = json_set(
    summary, '$.notes', json('["normal.mp4 is too short to learn from, and was left out."]')
) WHERE id = 1;
UPDATE analysis_camera SET zones = '[]';
UPDATE analysis_clip SET purpose = 'review' WHERE id = 2;
INSERT INTO analysis_auditevent (at, username, camera_id, camera_name, action, target, details) VALUES
('2100-01-01 00:00:00', '', 1, 'Gate', 'camera.changed', 'Gate', '{"zones": [[[[0, 0], [1, 0], [1, 0.1]]], []]}'),
('2100-01-01 00:00:00', '', 2, 'Yard', 'clip.changed', 'normal.mp4', '{"purpose": ["normal", "review"]}');
"""
STATE = """
import json
from django.contrib.auth.models import User
from analysis.models import Camera, Clip
from analysis.selectors.cameras import overviews

cameras = overviews(Camera.objects.order_by("pk"), User.objects.get(username="admin"))
print(json.dumps({
    "flaws": {each.camera.name: " ".join(each.flaws) for each in cameras},
    "caveats": list(Clip.objects.exclude(caveat="").order_by("pk").values_list("pk", "judgement", "caveat")),
    "found": [Camera.objects.filter(**{lookup: "вОРОТА"}).count() for lookup in ("name__icontains", "name__iexact")],
}))
"""


def test_a_backup_with_such_faults_restores_into_postgresql(released):  # noqa: F811
    (snapshot,) = (released / "backup/snapshots").iterdir()
    with closing(sqlite3.connect(snapshot / "database.sqlite3")) as database:
        database.executescript(FAULTS)
    manifest = json.loads((snapshot / "manifest.json").read_text())
    manifest["database"] = checksum(snapshot / "database.sqlite3")
    (snapshot / "manifest.json").write_text(json.dumps(manifest))

    with servers.postgres() as postgres:
        site = Site(released / "restored", **postgres.new_database("restored"))
        site.manage("restore", released / "backup")
        state = json.loads(site.shell(STATE))
        # Back to the release's tables and up again, so that PostgreSQL runs the migrations with rows in them.
        site.manage("migrate", "analysis", "0002")
        site.manage("migrate")
        assert json.loads(site.shell(STATE)) == state

    assert list(state["flaws"]) == ["Gate", "Yard", "Ворота", "ворота (3)", "ВОРОТА (2)"]
    assert "under a zone" in state["flaws"]["Gate"] and "no longer normal footage" in state["flaws"]["Yard"]
    assert state["found"] == [3, 1]
    assert state["caveats"] == [
        [1, "ok", "Too short to learn from"],
        [2, "partial", "The model learned this clip as normal"],
        [3, "ok", "Motion only"],
        [4, "ok", "Motion only"],
        [5, "partial", "The file is cut short. Motion only"],
        [6, "too_small", "Too small to judge"],
        [7, "wrong_view", "Not this camera's view"],
        [10, "ok", "Motion only"],
    ]

"""What goes wrong with backups. tests/system has the whole round trip, on a running site and on PostgreSQL and S3."""

import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, connections
from django.db.migrations.recorder import MigrationRecorder

from analysis import storage
from analysis.backup import create, database
from analysis.backup.archive import Archive, Snapshot
from analysis.backup.restore import restore
from analysis.backup.verify import verify
from analysis.models import Camera, Clip, Segment
from ml.runtime.errors import InputError
from tests.results import scored_clip


@pytest.fixture
def target(tmp_path):
    return tmp_path / "backup"


def stored_clip(camera, name):
    clip = scored_clip(camera, (30, 60), name=name)
    with storage.scratch() as folder:
        (folder / "file").write_text(f"the recording {name}")
        clip.sha256 = storage.checksum(folder / "file")
        storage.put(folder / "file", clip.original_key)
    clip.save()
    return clip


@pytest.fixture
def clip(camera):
    return stored_clip(camera, "gate.mp4")


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def wipe():
    Camera.objects.all().delete()
    storage.remove_folder("clips")


@pytest.mark.parametrize("key", ["original_key", "result_key"])
@pytest.mark.parametrize("harm", [damage, lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_verify_names_the_clip_whose_file_is_harmed(clip, key, harm):
    assert verify() == []
    harm(storage.fetch(getattr(clip, key)))
    (fault,) = verify()
    assert "gate.mp4" in fault
    with pytest.raises(CommandError, match="1 fault"):
        call_command("verify")


def test_verify_misses_no_segment(clip):
    clip.segments.all().delete()
    assert "1 alarms, and the database has 0" in verify()[0]


def test_a_second_backup_copies_only_what_is_new_and_keeps_the_first(camera, clip, target):
    first, _ = create.back_up(target)
    copy = first.files.fetch(clip.original_key).stat()
    stored_clip(camera, "later.mp4")
    second, _ = create.back_up(target)
    assert second.files.fetch(clip.original_key).stat().st_ino == copy.st_ino
    assert Snapshot.at(target) == second

    wipe()
    assert restore(Snapshot.at(first.folder)) == []
    assert list(Clip.objects.values_list("name", flat=True)) == ["gate.mp4"]
    assert verify() == []


def test_pruning_removes_a_deleted_clip_once_no_snapshot_needs_it(camera, clip, target):
    stored_clip(camera, "kept.mp4")
    create.back_up(target)
    clip.delete()
    assert create.back_up(target, keep=2)[0].files.exists(clip.original_key)
    last, _ = create.back_up(target, keep=2)
    assert list(last.files.keys(clip.folder)) == []
    assert [snapshot.faults() for snapshot in Archive(target).snapshots()] == [[], []]


def test_a_clip_deleted_during_a_backup_is_left_out_whole(camera, clip, target, monkeypatch):
    stored_clip(camera, "kept.mp4")
    copy_all = create.in_parallel

    def delete_first(*arguments):
        Clip.objects.filter(pk=clip.pk).delete()
        storage.remove_folder(clip.folder)
        return copy_all(*arguments)

    monkeypatch.setattr(create, "in_parallel", delete_first)
    snapshot, faults = create.back_up(target)
    assert (faults, len(snapshot.checksums)) == ([], 2)
    assert "1 clip," in snapshot.summary


def test_a_lost_file_is_reported_and_the_rest_is_saved(clip, target):
    storage.remove(clip.result_key)
    snapshot, (fault,) = create.back_up(target)
    assert "gate.mp4" in fault
    assert list(snapshot.checksums) == [clip.original_key]


def test_a_damaged_original_is_reported_and_copied_again_once_it_is_mended(clip, target):
    damage(storage.fetch(clip.original_key))
    assert "is damaged" in create.back_up(target)[1][0]
    damage(storage.fetch(clip.original_key))  # The same bit, back again.
    snapshot, faults = create.back_up(target)
    assert faults == snapshot.faults() == []


def test_damage_in_a_backup_is_found_and_the_rest_comes_back(clip, target):
    snapshot, _ = create.back_up(target)
    damage(snapshot.files.fetch(clip.result_key))
    assert len(snapshot.faults()) == 1
    wipe()
    (fault,) = restore(snapshot)
    assert clip.result_key in fault
    assert storage.fetch(clip.original_key).read_text() == "the recording gate.mp4"


def test_restore_refuses_a_site_in_use_and_a_damaged_database(clip, target):
    snapshot, _ = create.back_up(target)
    with pytest.raises(InputError, match="not empty"):
        restore(snapshot)
    wipe()
    damage(snapshot.database)
    with pytest.raises(InputError, match="missing or damaged"):
        restore(snapshot)


def test_a_backup_from_a_newer_version_is_refused(clip, target):
    manifest = create.back_up(target)[0].folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    with pytest.raises(InputError, match="newer Oddframe"):
        Snapshot.at(target)


def test_a_database_of_the_first_release_opens_whole(clip, reviewer, tmp_path):
    reviewer.put(f"/api/v1/segments/{clip.segments.get().pk}/verdict/", {"verdict": "confirmed", "note": "A van"})
    stored = list(Segment.objects.values())
    assert stored[0]["note"] == "A van"
    database.dump(tmp_path / "first")
    with database.opened(tmp_path / "first"):
        call_command("migrate", "analysis", "0001", database=database.SNAPSHOT, verbosity=0, skip_checks=True)
    wipe()
    database.load(tmp_path / "first")
    incident = Segment.objects.get().incident  # that release had none, so it is made anew
    assert list(Segment.objects.values()) == [stored[0] | {"incident_id": incident.pk}]
    assert (incident.verdict, incident.note) == ("confirmed", "A van")
    with connection.cursor() as cursor:
        assert "queue_by_kind" in connection.introspection.get_constraints(cursor, Segment._meta.db_table)


def test_a_new_database_is_as_the_migrations_would_make_it(transactional_db, tmp_path):
    def outline(of):
        with of.cursor() as cursor:
            found = {"migrations": set(MigrationRecorder(of).applied_migrations())}
            for table in of.introspection.table_names(cursor):
                columns = of.introspection.get_table_description(cursor, table)
                rules = of.introspection.get_constraints(cursor, table).values()
                found[table] = sorted(columns), sorted(map(str, rules))
        return found

    with database.opened(tmp_path / "new"):
        with (snapshot := connections[database.SNAPSHOT]).schema_editor() as editor:
            for table in snapshot.introspection.table_names():
                editor.execute(f'DROP TABLE "{table}"')
        call_command("migrate", database=database.SNAPSHOT, verbosity=0, skip_checks=True)
        assert outline(connections[database.SNAPSHOT]) == outline(connection)


def test_a_backup_goes_neither_among_other_files_nor_inside_the_data(clip, target, settings):
    (target / "files").mkdir(parents=True)
    with pytest.raises(InputError, match="not a backup"):
        create.back_up(target, keep=1)
    with pytest.raises(InputError, match="inside the data folder"):
        create.back_up(settings.DATA_DIR / "backup")

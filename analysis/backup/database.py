"""The database as one SQLite file, which needs no other program and restores into SQLite or PostgreSQL alike."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from ml.runtime.errors import InputError

SNAPSHOT = "snapshot"  # The alias of the file that `opened` has open.
BATCH_ROWS = 2000


def migrate(alias: str = DEFAULT_DB_ALIAS) -> None:
    """Bring a database's tables up to this version, and refuse one that is past it."""
    executor = MigrationExecutor(connections[alias])
    loader = executor.loader
    if unknown := [key for key in loader.applied_migrations if key not in loader.disk_migrations]:
        raise InputError(
            f"This database was written by a newer Oddframe (it has {'.'.join(unknown[0])}). Upgrade to open it."
        )
    if not loader.applied_migrations:
        _create_tables(executor)
    elif executor.migration_plan(loader.graph.leaf_nodes()):
        call_command("migrate", database=alias, interactive=False, verbosity=0, skip_checks=True)


def _create_tables(executor: MigrationExecutor) -> None:
    """Straight from the models, since going through every migration takes seconds."""
    executor.recorder.ensure_schema()
    with executor.connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in executor.loader.disk_migrations:
            executor.recorder.record_applied(app, name)
    emit_post_migrate_signal(0, False, executor.connection.alias)


@contextmanager
def opened(path: Path) -> Iterator[None]:
    """Let `.using(SNAPSHOT)` query a file, which is made or migrated if need be."""
    options = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    configured = connections.configure_settings({DEFAULT_DB_ALIAS: options})[DEFAULT_DB_ALIAS]
    connections[SNAPSHOT] = DatabaseWrapper(configured, SNAPSHOT)
    try:
        migrate(SNAPSHOT)
        yield
    finally:
        connections[SNAPSHOT].close()
        del connections[SNAPSHOT]


def dump(path: Path) -> None:
    """Write the site's database as it is at one instant, without holding up its writers."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
        return
    with opened(path), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        _replace_rows(source=DEFAULT_DB_ALIAS, target=SNAPSHOT)


def load(path: Path) -> None:
    """Replace the site's database with the file's, in one transaction. The file may be migrated."""
    with opened(path):
        if connection.vendor != "sqlite":
            _replace_rows(source=SNAPSHOT, target=DEFAULT_DB_ALIAS)
            return
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as snapshot:
        snapshot.backup(connection.connection)


def faults() -> list[str]:
    """What the database finds wrong with itself. PostgreSQL checks as it goes, and has no such command."""
    if connection.vendor != "sqlite":
        return []
    with connection.cursor() as cursor:
        damage = [line for (line,) in cursor.execute("PRAGMA integrity_check").fetchall() if line != "ok"]
        orphans = cursor.execute("PRAGMA foreign_key_check").fetchall()
    return damage + [f"row {row} of {table} refers to a missing row of {parent}" for table, row, parent, _ in orphans]


def _replace_rows(*, source: str, target: str) -> None:
    """Plain inserts, since saving through models would stamp `auto_now` fields with the present time."""
    database = connections[target]
    quoted = database.ops.quote_name
    models = apps.get_models(include_auto_created=True)
    with transaction.atomic(target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
        for model in models:
            fields = model._meta.concrete_fields
            columns = ", ".join(quoted(str(field.column)) for field in fields)
            slots = ", ".join(["%s"] * len(fields))
            insert = f"INSERT INTO {quoted(model._meta.db_table)} ({columns}) VALUES ({slots})"
            stored = model._base_manager.using(source).values_list(*(field.attname for field in fields))
            rows = (
                [field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)]
                for row in stored.iterator(BATCH_ROWS)
            )
            while batch := list(islice(rows, BATCH_ROWS)):
                cursor.executemany(insert, batch)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)

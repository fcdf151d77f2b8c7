"""Cameras get sources. Destinations that are told of alarms or a covered view are told of a silent camera too."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def tell_of_silence(apps: Any, schema_editor: Any) -> None:
    for destination in apps.get_model("analysis", "Destination").objects.using(schema_editor.connection.alias):
        if {"segment.flagged", "clip.wrong_view"} & set(destination.events):
            destination.events = sorted({*destination.events, "camera.silent", "camera.back"})
            destination.save()


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0020_incidents_of_old_segments"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Source",
            fields=[
                ("claim", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "camera",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="source",
                        serialize=False,
                        to="analysis.camera",
                    ),
                ),
                ("set_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heard_at", models.DateTimeField(help_text="When it was last known to be sending.", null=True)),
                (
                    "trouble",
                    models.TextField(blank=True, help_text="What stands in its way, for people. It holds no address."),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[("stopped", "stopped sending"), ("frozen", "is frozen"), ("covered", "is covered")],
                        max_length=10,
                    ),
                ),
                ("silent_since", models.DateTimeField(null=True)),
                (
                    "mount",
                    models.TextField(
                        blank=True, help_text="Where the file system was mounted when the folder last had files."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WatchedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="A hash of its path, which may be long and need not be text.", max_length=32
                    ),
                ),
                ("name", models.TextField(help_text="Its path within the folder.")),
                ("size", models.PositiveBigIntegerField()),
                ("modified_ns", models.BigIntegerField()),
                (
                    "seen_at",
                    models.DateTimeField(help_text="When it appeared, which tells how often the recorder writes."),
                ),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="camera",
            name="footage_limit_gb",
            field=models.FloatField(blank=True, help_text="For its source's clips. Null: its share.", null=True),
        ),
        migrations.AddField(
            model_name="camera",
            name="stream_url",
            field=models.TextField(blank=True, help_text="It holds a password. See sources.addresses.shown."),
        ),
        migrations.AddField(
            model_name="camera",
            name="watch_folder",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="clip",
            name="origin",
            field=models.CharField(
                choices=[("upload", "Upload"), ("stream", "Stream"), ("folder", "Folder")],
                default="upload",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="clip",
            name="stored_size",
            field=models.PositiveBigIntegerField(
                help_text="Of all its files, once they have been measured.", null=True
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="held_for",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="analysis.camera"
            ),
        ),
        migrations.AddField(
            model_name="destination",
            name="announced",
            field=models.JSONField(default=list, help_text="Ids of the cameras that an MQTT broker has been told of."),
        ),
        migrations.AddField(
            model_name="destination",
            name="hours_from",
            field=models.TimeField(null=True),
        ),
        migrations.AddField(
            model_name="destination",
            name="hours_until",
            field=models.TimeField(null=True),
        ),
        migrations.AddField(
            model_name="destination",
            name="kinds",
            field=models.JSONField(help_text="Of incidents. Null for all, those of later releases too.", null=True),
        ),
        migrations.AlterField(
            model_name="destination",
            name="kind",
            field=models.CharField(
                choices=[("webhook", "Webhook"), ("apprise", "E-mail or chat"), ("mqtt", "MQTT")], max_length=10
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["origin", "camera", "purpose", "stored_size", "size"], name="clip_by_origin"),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.CheckConstraint(
                condition=models.Q(("stream_url", ""), ("watch_folder", ""), _connector="OR"),
                name="camera_has_one_source",
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("cause", ""), ("silent_since", None)),
                    models.Q(models.Q(("cause", ""), _negated=True), ("silent_since__isnull", False)),
                    _connector="OR",
                ),
                name="silence_has_cause_and_start",
            ),
        ),
        migrations.AddField(
            model_name="watchedfile",
            name="camera",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="watched_files",
                to="analysis.camera",
            ),
        ),
        migrations.AddIndex(
            model_name="watchedfile",
            index=models.Index(fields=["camera", "seen_at"], name="analysis_wa_camera__e21ad1_idx"),
        ),
        migrations.AddConstraint(
            model_name="watchedfile",
            constraint=models.UniqueConstraint(fields=("camera", "key"), name="watched_file_is_listed_once"),
        ),
        migrations.RunPython(tell_of_silence, migrations.RunPython.noop),
    ]

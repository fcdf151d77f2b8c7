import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Camera",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "scorer",
                    models.CharField(
                        choices=[
                            ("graph", "graph"),
                            ("graph-lstm", "graph-lstm"),
                            ("stacked-ae", "stacked-ae"),
                            ("pca", "pca"),
                        ],
                        default="graph",
                        max_length=20,
                    ),
                ),
                ("alarm_budget", models.FloatField(default=10.0, help_text="False alarms an hour to allow.")),
                ("zones", models.JSONField(blank=True, default=list)),
                ("retention_days", models.PositiveIntegerField(blank=True, null=True)),
                ("synthetic", models.BooleanField(default=False)),
                ("tuning_revision", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Trash",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("is_folder", models.BooleanField(default=False)),
                ("due_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("queues", models.JSONField(default=list)),
                ("device", models.CharField(blank=True, max_length=200)),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("prefix", models.CharField(help_text="The token's first characters, to tell it by.", max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "username",
                    models.CharField(blank=True, help_text="Empty when Oddframe acted by itself.", max_length=150),
                ),
                ("camera_name", models.CharField(blank=True, max_length=100)),
                ("action", models.CharField(max_length=40)),
                ("target", models.CharField(max_length=300)),
                ("details", models.JSONField(default=dict)),
                (
                    "camera",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="analysis.camera"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Clip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("name", models.CharField(max_length=255)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("review", "Review"), ("normal", "Normal")], default="review", max_length=10
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("recorded_at", models.DateTimeField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("processing", "Processing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("stage", models.CharField(blank=True, max_length=100)),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("reading_notes", models.JSONField(blank=True, default=list)),
                ("width", models.PositiveIntegerField(null=True)),
                ("height", models.PositiveIntegerField(null=True)),
                ("frames", models.PositiveIntegerField(null=True)),
                (
                    "duration",
                    models.FloatField(help_text="Seconds; until the clip is done, what its header claims.", null=True),
                ),
                (
                    "footage_seconds",
                    models.FloatField(default=0, help_text="The duration, less any gaps in the recording."),
                ),
                ("feature_keys", models.JSONField(blank=True, default=dict)),
                ("result_key", models.CharField(blank=True, max_length=200)),
                ("revision", models.PositiveIntegerField(default=0, help_text="Rises with each new result.")),
                ("tuning_revision", models.PositiveIntegerField(default=0)),
                ("threshold", models.FloatField(null=True)),
                (
                    "provisional",
                    models.BooleanField(default=False, help_text="Scored against itself, for want of a model."),
                ),
                (
                    "judgement",
                    models.CharField(
                        choices=[("ok", "Ok"), ("wrong_view", "Wrong View"), ("too_short", "Too Short")],
                        default="ok",
                        max_length=20,
                    ),
                ),
                (
                    "damaged",
                    models.BooleanField(default=False, help_text="Decoding met faults that would stop a browser."),
                ),
                (
                    "playback",
                    models.CharField(
                        choices=[("pending", "Pending"), ("ready", "Ready"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("playback_key", models.CharField(blank=True, max_length=200)),
                ("playback_notes", models.JSONField(blank=True, default=list)),
                ("poster_key", models.CharField(blank=True, max_length=200)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="clips", to="analysis.camera"
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(choices=[("webhook", "Webhook"), ("apprise", "E-mail or chat")], max_length=10),
                ),
                ("url", models.TextField()),
                ("service", models.TextField(help_text="A webhook's host, or the name of the e-mail or chat service.")),
                ("secret", models.CharField(blank=True, max_length=100)),
                ("events", models.JSONField(default=list)),
                ("all_cameras", models.BooleanField(default=True)),
                ("enabled", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("rests_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("cameras", models.ManyToManyField(related_name="+", to="analysis.camera")),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "message_id",
                    models.UUIDField(default=uuid.uuid4, help_text="The `webhook-id` header, the same on every try."),
                ),
                ("event", models.CharField(max_length=20)),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempted_at", models.DateTimeField(null=True)),
                ("next_attempt_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("outcome", models.TextField(blank=True, help_text="How the last try went.")),
                ("summary", models.TextField()),
                ("payload", models.JSONField()),
                (
                    "destination",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="analysis.destination",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("reviewer", "Reviewer"), ("admin", "Admin")], max_length=10
                    ),
                ),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="grants", to="analysis.camera"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="grants", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("process", "Process"),
                            ("playback", "Playback"),
                            ("thumbnails", "Thumbnails"),
                            ("train", "Train"),
                            ("rescore", "Rescore"),
                            ("feedback", "Feedback"),
                            ("group", "Group"),
                            ("curve", "Curve"),
                            ("demo", "Demo"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("scoring", "Scoring"),
                            ("training", "Training"),
                            ("autoencoders", "Autoencoders"),
                            ("media", "Media"),
                            ("quick", "Quick"),
                        ],
                        max_length=12,
                    ),
                ),
                ("scorer", models.CharField(blank=True, max_length=20)),
                ("subject", models.CharField(max_length=80)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("can_wait", models.BooleanField(default=False, help_text="It goes after the others of its queue.")),
                ("stage", models.CharField(blank=True, max_length=100)),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("claim", models.UUIDField(null=True)),
                ("worker", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("heartbeat_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="analysis.camera"
                    ),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="analysis.clip"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LiveScores",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("claim", models.UUIDField(null=True)),
                ("first_frame", models.PositiveIntegerField()),
                ("times", models.BinaryField()),
                ("scores", models.BinaryField()),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="live_scores", to="analysis.clip"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "scorer",
                    models.CharField(
                        choices=[
                            ("graph", "graph"),
                            ("graph-lstm", "graph-lstm"),
                            ("stacked-ae", "stacked-ae"),
                            ("pca", "pca"),
                        ],
                        max_length=20,
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                ("summary", models.JSONField()),
                ("comparison", models.JSONField()),
                ("held_reason", models.TextField(blank=True, help_text="Why it was not switched on by itself.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="analysis.camera"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Curve",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "scorer",
                    models.CharField(
                        choices=[
                            ("graph", "graph"),
                            ("graph-lstm", "graph-lstm"),
                            ("stacked-ae", "stacked-ae"),
                            ("pca", "pca"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("processing", "Processing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("result_key", models.CharField(blank=True, max_length=200)),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="curves", to="analysis.clip"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="analysis.modelversion",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="camera",
            name="model",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="analysis.modelversion",
            ),
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_frame", models.PositiveIntegerField()),
                ("last_frame", models.PositiveIntegerField()),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("length", models.FloatField()),
                ("recorded_at", models.DateTimeField()),
                ("peak", models.FloatField()),
                ("peak_frame", models.PositiveIntegerField()),
                ("peak_time", models.FloatField()),
                ("reason", models.TextField()),
                ("kind", models.CharField(max_length=30)),
                (
                    "origin",
                    models.CharField(
                        choices=[("detected", "Detected"), ("manual", "Manual")], default="detected", max_length=10
                    ),
                ),
                ("alarm_index", models.PositiveIntegerField(null=True)),
                ("detected_frames", models.JSONField(blank=True, null=True)),
                (
                    "group",
                    models.PositiveBigIntegerField(
                        help_text="Shared by segments of a camera that are alike.", null=True
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        blank=True, choices=[("false_alarm", "False Alarm"), ("confirmed", "Confirmed")], max_length=12
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("verdict_at", models.DateTimeField(null=True)),
                (
                    "revision",
                    models.PositiveIntegerField(default=0, help_text="Rises when the verdict or the edges change."),
                ),
                ("signature", models.JSONField(blank=True, null=True)),
                (
                    "camera",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="segments",
                        to="analysis.camera",
                    ),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="segments",
                        to="analysis.clip",
                    ),
                ),
                (
                    "quieted_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="quieted",
                        to="analysis.segment",
                    ),
                ),
                (
                    "verdict_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("purpose", models.CharField(choices=[("review", "Review"), ("normal", "Normal")], max_length=10)),
                ("length", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("touched_at", models.DateTimeField(auto_now=True)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("duplicate", models.BooleanField(default=False)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="analysis.camera"
                    ),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="analysis.clip"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["camera", "purpose", "status"], name="analysis_cl_camera__cba593_idx"),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["camera", "purpose", "id"], name="analysis_cl_camera__2afd16_idx"),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["status"], name="analysis_cl_status_04aad1_idx"),
        ),
        migrations.AddConstraint(
            model_name="clip",
            constraint=models.UniqueConstraint(fields=("camera", "sha256", "purpose"), name="clip_is_stored_once"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                fields=["status", "destination", "next_attempt_at"], name="analysis_de_status_135bf7_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["status", "destination", "event", "next_attempt_at"], name="delivery_by_event"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["destination", "attempted_at"], name="analysis_de_destina_dd7267_idx"),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(fields=("user", "camera"), name="one_role_a_camera"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "queue", "can_wait"], name="analysis_jo_status_a62792_idx"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["camera", "kind", "status"], name="analysis_jo_camera__70012a_idx"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["subject", "status"], name="analysis_jo_subject_2fbba6_idx"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "queued")), fields=("subject",), name="one_job_waits"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "running")), fields=("subject",), name="one_job_runs"
            ),
        ),
        migrations.AddIndex(
            model_name="livescores",
            index=models.Index(fields=["clip", "first_frame"], name="analysis_li_clip_id_6a9491_idx"),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(fields=("camera", "number"), name="model_number_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="curve",
            constraint=models.UniqueConstraint(fields=("clip", "scorer"), name="one_curve_a_scorer"),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"), name="camera_name_is_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.CheckConstraint(
                condition=models.Q(("alarm_budget__gt", 0)), name="camera_budget_is_positive"
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                condition=models.Q(("quieted_by__isnull", False)), fields=["quieted_by"], name="segment_quieted"
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["group", "verdict", "quieted_by"], name="analysis_se_group_5e0623_idx"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["clip", "verdict", "quieted_by"], name="analysis_se_clip_id_d50383_idx"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["camera", "verdict", "quieted_by", "kind", "length", "start", "peak", "recorded_at"],
                name="queue_by_camera",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["peak", "id", "verdict", "quieted_by", "camera", "kind", "length", "start", "recorded_at"],
                name="queue_by_peak",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["length", "id", "verdict", "quieted_by", "camera", "kind", "start", "peak", "recorded_at"],
                name="queue_by_length",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["recorded_at", "id", "verdict", "quieted_by", "camera", "kind", "length", "start", "peak"],
                name="queue_by_recorded_at",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["start", "id", "verdict", "quieted_by", "camera", "kind", "length", "peak", "recorded_at"],
                name="queue_by_start",
            ),
        ),
        migrations.AddConstraint(
            model_name="segment",
            constraint=models.CheckConstraint(
                condition=models.Q(("first_frame__lte", models.F("last_frame"))), name="segment_runs_forward"
            ),
        ),
        migrations.AddConstraint(
            model_name="segment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("verdict", ""), ("verdict_at", None)),
                    models.Q(
                        models.Q(("verdict", ""), _negated=True), ("quieted_by", None), ("verdict_at__isnull", False)
                    ),
                    _connector="OR",
                ),
                name="verdict_is_dated_and_never_quieted",
            ),
        ),
        migrations.AddConstraint(
            model_name="segment",
            constraint=models.UniqueConstraint(fields=("clip", "alarm_index"), name="alarm_is_stored_once"),
        ),
    ]

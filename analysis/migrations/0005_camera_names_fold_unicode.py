from itertools import count
from typing import Any

from django.db import migrations, models

from analysis.models.case_folding import FoldedName, folded


def fold_names(apps: Any, schema_editor: Any) -> None:
    """Of cameras whose names differ only in case, the oldest keeps its name and the others are numbered."""
    database = schema_editor.connection.alias
    cameras = list(apps.get_model("analysis", "Camera").objects.using(database).order_by("pk"))
    taken, kept = {folded(camera.name) for camera in cameras}, set()
    for camera in cameras:
        if folded(old := camera.name) in kept:
            numbered = (f"{old[:90]} ({number})" for number in count(2))
            camera.name = new = next(name for name in numbered if folded(name) not in taken)
            taken.add(folded(new))
            apps.get_model("analysis", "AuditEvent").objects.using(database).create(
                camera=camera, camera_name=new, action="camera.changed", target=new, details={"name": [old, new]}
            )
        kept.add(folded(camera.name))
        camera.save(using=database)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0004_undo_edits")]

    operations = [
        migrations.RemoveConstraint("camera", "camera_name_is_unique"),
        migrations.AddField("camera", "folded_name", FoldedName(default="", editable=False), preserve_default=False),
        migrations.RunPython(fold_names, migrations.RunPython.noop),
        migrations.AddConstraint(
            "camera", models.UniqueConstraint(fields=["folded_name"], name="camera_name_is_unique")
        ),
    ]

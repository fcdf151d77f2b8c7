"""A clip that was scored under its view's present tuning was judged by the model now in force there."""

from typing import Any

from django.db import migrations


def note(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("analysis", model).objects.using(schema_editor.connection.alias)

    scored = rows("Clip").filter(purpose="review", status="done", provisional=False)
    for camera in rows("Camera").exclude(model=None).filter(awaits_rescoring=False).select_related("model"):
        clips = scored.filter(camera=camera, former_view=None, tuning_revision=camera.tuning_revision)
        clips.update(model_number=camera.model.number)
    for view in rows("FormerView").exclude(model=None).select_related("model"):
        scored.filter(former_view=view, tuning_revision=view.tuning_revision).update(model_number=view.model.number)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0023_evidence_and_summary_schedules")]

    operations = [migrations.RunPython(note, migrations.RunPython.noop)]

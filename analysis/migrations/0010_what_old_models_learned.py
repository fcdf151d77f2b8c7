"""0.2.0 kept no record of a model's zones and footage, but its audit trail and the model's notes tell of them."""

from typing import Any

from django.db import migrations

LEFT_OUT = {
    "is too short to learn from": "Too short to learn from",
    "does not show the same view as the other normal clips": "Does not show the same view as the other normal clips",
}


def reconstruct(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("analysis", model).objects.using(schema_editor.connection.alias)

    for version in rows("ModelVersion").select_related("camera"):
        camera, notes = version.camera, set(version.summary["notes"])
        later = rows("AuditEvent").filter(camera=camera, at__gt=version.created_at).order_by("pk")
        change = later.filter(action="camera.changed", details__has_key="zones").first()
        version.zones = change.details["zones"][0] if change else camera.zones
        version.save(update_fields=["zones"])

        moves = later.filter(action="clip.changed", details__has_key="purpose").reverse()
        purpose_then = {name: details["purpose"][0] for name, details in moves.values_list("target", "details")}
        clips = rows("Clip").filter(camera=camera, created_at__lt=version.created_at, status="done")
        footage = {
            sha256: next((why for words, why in LEFT_OUT.items() if f"{name} {words}, and was left out." in notes), "")
            for sha256, name, purpose in clips.values_list("sha256", "name", "purpose")
            if purpose_then.get(name, purpose) == "normal"
        }
        given = rows("TrainingClip")
        given.bulk_create((given.model(model=version, sha256=key, left_out=why) for key, why in footage.items()), 500)
        if version.pk == camera.model_id:
            _add_caveats(rows("Clip").filter(camera=camera), given.filter(model=version))


def _add_caveats(clips: Any, footage: Any) -> None:
    for why in LEFT_OUT.values():
        clips.filter(purpose="normal", sha256__in=footage.filter(left_out=why).values("sha256")).update(caveat=why)
    learned = clips.filter(purpose="review", judgement="ok", sha256__in=footage.filter(left_out="").values("sha256"))
    learned.update(judgement="partial", caveat="The model learned this clip as normal")


class Migration(migrations.Migration):
    dependencies = [("analysis", "0009_what_a_model_learned")]

    operations = [migrations.RunPython(reconstruct, migrations.RunPython.noop)]

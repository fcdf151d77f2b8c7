"""The looks that this host took for each clip, so that it takes none twice. Losing them costs only time."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from django.conf import settings

from analysis.models import Clip
from ml.appearance.kept_looks import keeping_looks

AT_ONCE = 500  # clips to a query


def kept_for(clip: Clip, neighbours: Iterable[Clip] = ()) -> AbstractContextManager[None]:
    _folder().mkdir(exist_ok=True)
    return keeping_looks(_folder() / clip.uid.hex, (_folder() / each.uid.hex for each in neighbours))


def forget_deleted() -> None:
    names = [path.name for path in _folder().glob(32 * "[0-9a-f]")]
    for some in (names[start : start + AT_ONCE] for start in range(0, len(names), AT_ONCE)):
        alive = {uid.hex for uid in Clip.objects.filter(uid__in=some).values_list("uid", flat=True)}
        for name in set(some) - alive:
            (_folder() / name).unlink(missing_ok=True)


def _folder() -> Path:
    return settings.DATA_DIR / "looks"

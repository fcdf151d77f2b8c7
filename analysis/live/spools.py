"""Where footage lies until it is a clip: a folder for each lease. Its process locks it, so a free one marks a death."""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from analysis.storage.temporary import locked

SUFFIX = ".spool"


@dataclass(frozen=True)
class Folder:
    camera_id: int
    claim: uuid.UUID

    @property
    def path(self) -> Path:
        return _root() / f"{self.camera_id}-{self.claim.hex}"

    def spools(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.path.glob(f"*{SUFFIX}"))

    @contextmanager
    def held(self) -> Iterator[None]:
        with ExitStack() as held:
            _root().mkdir(exist_ok=True)
            with locked(_root(), fcntl.LOCK_SH):  # so that nobody finds the folder before it has its lock
                self.path.mkdir()
                held.enter_context(locked(self.path, fcntl.LOCK_EX))
            yield


def abandoned() -> Iterator[Folder]:
    """Those of this host that no process holds. Each is the caller's until it asks for the next."""
    with suppress(FileNotFoundError):
        with locked(_root(), fcntl.LOCK_EX):
            paths = sorted(_root().glob("[0-9]*-" + "[0-9a-f]" * 32))
        for path in paths:
            with ExitStack() as held:
                try:
                    held.enter_context(locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB))
                except (BlockingIOError, FileNotFoundError):
                    continue
                camera, claim = path.name.split("-")
                yield Folder(int(camera), uuid.UUID(claim))


def _root() -> Path:
    root: Path = settings.DATA_DIR / "live"
    return root

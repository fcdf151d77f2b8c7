"""Why a service said no. Each message is a sentence for the user."""

import errno

from django.db import OperationalError

from ml.runtime.errors import InputError


class Refused(InputError):
    """The request makes no sense as given."""


class Conflict(Refused):
    """The request is sound, but does not fit the present state."""


class Lost(Conflict):
    """A stored file is missing or damaged. Whoever catches this, outside any transaction, asks for it to be remade."""

    def __init__(self, key: str) -> None:
        super().__init__("One of this clip's files was lost or damaged, and is being made again.")
        self.key = key


class DiskFull(Refused):
    def __init__(self, message: str = "The server's disk is full. Free some space and try again.") -> None:
        super().__init__(message)


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        return "disk is full" in str(error)  # SQLite's words
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)

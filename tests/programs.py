"""Finds the outside programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest


def program(*names):
    """The path of the first of these that is installed. Without one the test skips, or in CI fails."""
    # Debian keeps PostgreSQL's programs and nginx off a user's PATH.
    folders = [
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
        os.environ["PATH"],
        "/usr/sbin",
    ]
    found = [path for name in names if (path := shutil.which(name, path=os.pathsep.join(folders)))]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on PATH")
    return found[0]


def chromium():
    return program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")

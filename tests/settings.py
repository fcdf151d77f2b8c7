"""The site's own settings, on a data folder that is thrown away, whatever the environment says."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith("ODDFRAME_") and name != "ODDFRAME_WEIGHTS"]:
    del os.environ[_name]
os.environ["ODDFRAME_DATA"] = tempfile.mkdtemp(prefix="oddframe-test-")
os.environ["ODDFRAME_TIME_ZONE"] = "UTC"
atexit.register(shutil.rmtree, os.environ["ODDFRAME_DATA"], ignore_errors=True)

from webapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

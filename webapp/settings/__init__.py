"""Django's settings. docs/settings.md lists the `ODDFRAME_*` variables that change them."""

from functools import partial
from typing import Any

from django.utils.functional import SimpleLazyObject
from environ import Env

from analysis.api.settings import REST_FRAMEWORK as REST_FRAMEWORK
from analysis.api.settings import SPECTACULAR_SETTINGS as SPECTACULAR_SETTINGS
from analysis.local_zone import time_zone
from webapp import __version__
from webapp.settings import environment as env
from webapp.settings.security import *  # noqa: F403
from webapp.settings.security import SECURITY_APPS

RELEASE = __version__
DEBUG = env.flag("DEBUG")
PORT = env.PORT
PUBLIC_URL = env.PUBLIC_URL

DATA_DIR = env.DATA_DIR
CACHE_DIR = env.user_folder("XDG_CACHE_HOME", "~/.cache")

# Lazy, so that a command which signs nothing creates no data folder.
SECRET_KEY_FILE = DATA_DIR / "secret-key"
SECRET_KEY = env.text("SECRET_KEY") or SimpleLazyObject(partial(env.stored_secret_key, SECRET_KEY_FILE))

INSTALLED_APPS = [
    "webapp",  # first, so that its changepassword replaces Django's
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    *SECURITY_APPS,
    "analysis",
]
ROOT_URLCONF = "webapp.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = time_zone()
USE_I18N = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [env.ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

# The address changes with the files, so browsers keep them for good, and modules still import each other by name.
STATIC_DIR = env.ASSETS_DIR / "static"
STATIC_URL = f"/static/{env.fingerprint(STATIC_DIR)}/"

# Database

DATABASES: dict[str, dict[str, Any]]
if database_url := env.server("DATABASE", ("postgresql", "postgres")):
    DATABASES = {"default": {**Env.db_url_config(database_url), "CONN_HEALTH_CHECKS": True}}
    # Each request has a thread of its own, so without a pool a burst would use up the server's connections.
    DATABASES["default"]["OPTIONS"] = {
        "pool": {"min_size": 1, "max_size": 20, "timeout": 15},
        "connect_timeout": 5,
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "oddframe.sqlite3",
            # A writer that takes the lock at the start waits its turn; one that upgrades from reading fails at once.
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"},
        }
    }

# Broker

EMBEDDED_BROKER = not env.text("REDIS_URL")
BROKER_SOCKET = env.broker_socket(DATA_DIR)
REDIS_URL = env.server("REDIS", ("redis", "rediss", "unix")) or f"unix://{BROKER_SOCKET}"
BROKER_VISIBILITY_TIMEOUT = env.number("BROKER_VISIBILITY_TIMEOUT", 3600)
JOB_STALE_SECONDS = env.number("JOB_STALE_SECONDS", 15)
WORKERS = env.text("WORKERS").split()
PAUSE_INDEXING = env.flag("PAUSE_INDEXING")
WORKER_REST_SECONDS = env.number("WORKER_REST_SECONDS", 60)

CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": REDIS_URL}]},
    }
}

# Files

# `serve` points the temporary folder at the data disk, so taking an upload in is a rename.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

S3_BUCKET = env.text("S3_BUCKET")
S3 = {
    "endpoint_url": env.address("S3_ENDPOINT", ("http", "https")) or None,
    "region_name": env.text("S3_REGION", "us-east-1"),
    "aws_access_key_id": env.text("S3_ACCESS_KEY") or None,
    "aws_secret_access_key": env.text("S3_SECRET_KEY") or None,
}
S3_CACHE_BYTES = env.number("S3_CACHE_GB", 20) * 10**9

# Sources

WATCH_ROOTS = env.folders("WATCH_ROOTS")
LIVE_CLIP_SECONDS = env.number("LIVE_CLIP_SECONDS", 60)
SILENT_SECONDS = env.number("SILENT_SECONDS", 20)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": env.log_level()},
    "loggers": {
        "django": {"handlers": [], "level": "NOTSET"},
        "django.request": {"level": "ERROR"},  # A 4xx answer is the client's business.
    },
}

"""What stands between the network and Django: routing by path and protocol, and the guards."""

import os

import django
from django.apps import apps

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
if not apps.ready:
    django.setup()

from webapp.asgi.routing import application

__all__ = ["application"]

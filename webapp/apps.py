from importlib import import_module

from django.apps import AppConfig


class WebappConfig(AppConfig):
    name = "webapp"

    def ready(self) -> None:
        # Shared tasks are sent through whichever Celery app is the default, so ours must exist by then.
        import_module("webapp.celery")

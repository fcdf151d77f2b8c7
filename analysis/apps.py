from importlib import import_module

from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        for receivers in ("analysis.alerts.outbox", "analysis.alerts.silence", "analysis.services.learning"):
            import_module(receivers)

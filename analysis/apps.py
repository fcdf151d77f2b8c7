from importlib import import_module

from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        for receivers in ("alerts.outbox", "alerts.silence", "services.learning", "services.piles"):
            import_module(f"analysis.{receivers}")

"""The words of a search as a vector. The web server downloads the text model when search is first used."""

import logging
import threading
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from ml.appearance import text, text_weights, weights

logger = logging.getLogger(__name__)

RETRY_SECONDS = 60


@dataclass(frozen=True)
class WordsState:
    state: Literal["ready", "downloading", "missing"]
    progress: float | None = None
    error: str = ""


_starting = threading.Lock()
_embedding = threading.Lock()  # each pass maps the whole model
_download: WordsState | None = None
_failed_at = -float("inf")


def prepare() -> WordsState:
    """Whether words can be searched for. If not, the download starts, unless it has just failed."""
    global _download
    if text_weights.find():
        return WordsState("ready")
    if weights.is_offline():
        return WordsState("missing", error="HF_HUB_OFFLINE is set")
    with _starting:
        if _download is None or (_download.state == "missing" and time.monotonic() - _failed_at > RETRY_SECONDS):
            _download = WordsState("downloading", 0)
            threading.Thread(target=_fetch, daemon=True).start()
        return _download or WordsState("downloading", 1)


def vector_of(words: str) -> np.ndarray:
    path = text_weights.find()
    assert path
    with _embedding:
        return _embed(path, words)


@lru_cache(maxsize=256)
def _embed(path: Path, words: str) -> np.ndarray:
    return text.embed(path, words)


def _fetch() -> None:
    global _download, _failed_at

    def report(_stage: str, share: float) -> None:
        global _download
        _download = WordsState("downloading", share)

    try:
        text_weights.fetch(report)
        _download = None
    except OSError as error:
        logger.warning("The text model could not be downloaded, so search cannot take words: %s", error)
        _failed_at = time.monotonic()
        _download = WordsState("missing", error=str(error))

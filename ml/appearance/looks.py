"""A look is one pass of the image encoder over one crop. It takes tens of milliseconds, so looks are rationed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch

from ml.appearance import kept_looks, weights
from ml.appearance.encoder import ImageEncoder
from ml.appearance.labels import EMBEDDING, LABEL_NAMES, LABELS
from ml.appearance.prompts import CLASSES, PROMPTS
from ml.runtime.device import with_cpu_fallback

VECTORS = Path(__file__).with_name("prompts.npy")
SHARPNESS = 112.67  # the model's own scale for its logits
QUICK, CLOSE = 144, 208  # a crop's side in pixels; telling a posture takes the larger
SURE = 0.4  # the share that a label needs
ON_WHEELS, SURELY_ON_WHEELS = ("skateboarder", "wheelchair", "motorcyclist"), 0.65  # trainers suggest a skateboard


@dataclass(frozen=True)
class Look:
    shares: np.ndarray  # of each class in ml.appearance.prompts, adding up to 1
    embedding: np.ndarray  # a unit vector

    @classmethod
    def mean(cls, looks: Sequence["Look"]) -> "Look":
        embedding = np.sum([look.embedding for look in looks], axis=0)
        return cls(np.mean([look.shares for look in looks], axis=0), embedding / np.linalg.norm(embedding))

    def share(self, *classes: str) -> float:
        return float(sum(self.shares[CLASSES.index(name)] for name in classes))

    def log_odds(self, name: str) -> float:
        return float(_log_odds(self.share(name)))

    def share_of(self, label: str) -> float:
        return self.share("upright", "seated", "lying") if label == "person" else self.share(label)

    @cached_property
    def nothing(self) -> float:
        return self.share("nuisance", "unclear")

    @cached_property
    def label(self) -> str | None:
        best = max(LABELS, key=self.share_of)
        if best in ON_WHEELS and self.share_of(best) < SURELY_ON_WHEELS:
            return "person" if self.share_of(best) + self.share_of("person") >= SURE else None
        return best if self.share_of(best) >= SURE else None

    @property
    def label_number(self) -> int:
        return LABEL_NAMES.index(self.label)


class Ration:
    """A token bucket on the footage's own clock."""

    def __init__(self, seconds_apart: float, most: float, at_first: float) -> None:
        self._seconds_apart, self._most = seconds_apart, most
        self._tokens, self._time = at_first, np.inf

    def take(self, time: float) -> bool:
        self._tokens = min(self._most, self._tokens + max(0, time - self._time) / self._seconds_apart)
        self._time = time
        allowed = self._tokens >= 1
        self._tokens -= allowed
        return allowed


def look_at(crop: np.ndarray) -> Look:
    return Look(*np.split(kept_looks.recall(_key(crop), lambda: _shares_and_embedding(crop)), [-EMBEDDING]))


def log_odds_by_patch(tile: np.ndarray, name: str) -> np.ndarray:
    """[row, column]: where in a picture a class shows. It costs about as much as a look of that size."""

    def take() -> np.ndarray:
        vectors = with_cpu_fallback(lambda device: encoder(device).embed_patches(tile))
        return _log_odds(shares_of(np.concatenate(vectors))[:, CLASSES.index(name)]).reshape(vectors.shape[:2])

    return kept_looks.recall(f"{_key(tile)} {name}", take)


def _key(picture: np.ndarray) -> str:
    salt = bytes([kept_looks.VERSION])
    return hashlib.blake2b(picture.tobytes(), digest_size=12, key=_prompts_hash(), salt=salt).hexdigest()


def _log_odds(share: float | np.ndarray) -> np.ndarray:
    return np.log((share + 1e-4) / (1 - share + 1e-4))


def _shares_and_embedding(crop: np.ndarray) -> np.ndarray:
    vector = with_cpu_fallback(lambda device: encoder(device).embed(crop))
    folded = vector.reshape(-1, EMBEDDING).sum(axis=0)  # keeps angles nearly as they were
    return np.concatenate([shares_of(vector[None])[0], folded / np.linalg.norm(folded)])


def shares_of(vectors: np.ndarray) -> np.ndarray:
    """[n, class] for the encoder's vectors."""
    prompts, classes = _prompts()
    logits = SHARPNESS * vectors @ prompts.T
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)) @ classes
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def encoder(device: torch.device) -> ImageEncoder:
    path = weights.find()
    assert path
    return ImageEncoder(path, device)


@cache
def _prompts() -> tuple[np.ndarray, np.ndarray]:
    classes = np.eye(len(CLASSES), dtype=np.float32)[[CLASSES.index(name) for name, _ in PROMPTS]]
    return np.load(VECTORS).astype(np.float32), classes


@cache
def _prompts_hash() -> bytes:
    return hashlib.blake2b(b"".join(each.tobytes() for each in _prompts())).digest()

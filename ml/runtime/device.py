"""Where networks run: on CUDA when it is present, in batches that fit its memory."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

T = TypeVar("T")


def best_device() -> torch.device:
    """Set CUDA_VISIBLE_DEVICES to choose a GPU, or to nothing to use none."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """A context in which layers compute in bfloat16, where the hardware has it. Emulated, it would be slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and native)


class ShrinkingBatches:
    """Works through rows in batches, which halve whenever the GPU's memory runs out, and stay halved.

    Several workers can share one GPU, so how much of it is free cannot be known beforehand.
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def map(
        self, work: Callable[[np.ndarray], T], rows: np.ndarray, restart: Callable[[], None] = lambda: None
    ) -> list[T]:
        """The result of `work` on each batch. `restart` runs before every attempt, to undo a failed one."""
        while True:
            restart()
            try:
                return [work(rows[start : start + self.size]) for start in range(0, len(rows), self.size)]
            except torch.OutOfMemoryError:
                if min(self.size, len(rows)) == 1:
                    raise
                self.size = min(self.size, len(rows)) // 2
            # Outside the handler, whose traceback keeps the failed attempt's tensors alive.
            torch.cuda.empty_cache()


def describe_device() -> str:
    """The GPU's name, or CPU."""
    return torch.cuda.get_device_name() if best_device().type == "cuda" else "CPU"

"""Where networks run: on a CUDA GPU while it works and has room, and otherwise on the CPU."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np
import torch

T = TypeVar("T")
logger = logging.getLogger(__name__)

CPU, GPU = torch.device("cpu"), torch.device("cuda")
RETRY_SECONDS = 300  # after a failure on the GPU, whose memory other programs may since have freed
_retry_at = 0.0


def best_device() -> torch.device:
    """Set CUDA_VISIBLE_DEVICES to choose a GPU, or to nothing to use none."""
    if not torch.cuda.is_available() or time.monotonic() < _retry_at:
        return CPU
    try:
        _try_gpu()
    except RuntimeError as error:
        _avoid_gpu(error)
        return CPU
    return GPU


def with_cpu_fallback(work: Callable[[torch.device], T]) -> T:
    """`work(best_device())`, and if that fails on a GPU, as when its memory runs out, `work(CPU)` from the start.

    `work` must move its networks to the device that it is given, and be safe to repeat. Don't nest these calls.
    """
    if best_device() == GPU:
        try:
            return work(GPU)
        except RuntimeError as error:  # cuBLAS and cuDNN report a lack of memory as this, not as OutOfMemoryError
            _avoid_gpu(error)
        torch.cuda.empty_cache()  # outside the handler, whose traceback keeps the failed attempt's tensors alive
    return work(CPU)


@cache
def _try_gpu() -> None:
    """`cuda.is_available()` is true even of a card that this build of torch has no kernels for, such as a GTX 10xx."""
    square = torch.ones(2, 2, device=GPU)
    (square @ square).sum().item()


def _avoid_gpu(error: RuntimeError) -> None:
    global _retry_at
    _retry_at = time.monotonic() + RETRY_SECONDS
    logger.warning("Using the CPU, since the GPU failed: %s", str(error).partition("\n")[0])


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it would be slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def fast_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """A context in which layers compute in bfloat16, where the hardware has it."""
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and has_bfloat16(device))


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

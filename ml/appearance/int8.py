"""Linear layers in 8-bit integers, for the many processors without bfloat16, where float32 is slow."""

import platform
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from ml.runtime.atomic_write import written_whole

VERSION = 2  # of the file that keeps the integers
BLOCK = 2**6
# A transformer has a few huge activations, which would leave no levels for the rest. This rotation spreads them out.
_ROTATION = reduce(torch.kron, 6 * [torch.tensor([[1.0, 1.0], [1.0, -1.0]])]) / BLOCK**0.5  # a Hadamard matrix


def is_available() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


@cache
def largest_weight() -> int:
    """Without VNNI, sums of two products are clipped to 16 bits, so the weights must do with 7."""
    layer = Int8Linear(torch.full((BLOCK, BLOCK), 127, dtype=torch.int8), torch.ones(2, BLOCK), torch.zeros(BLOCK))
    sums = layer(torch.full((BLOCK, BLOCK), 255, dtype=torch.uint8), torch.ones(1), torch.zeros(1))
    return 127 if (sums == 127 * 255 * BLOCK).all() else 63


def quantized(weight: Tensor) -> tuple[Tensor, Tensor]:
    """The integer levels of a matrix, and the scale of each row with the row's sum."""
    weight = _rotated(weight.float())
    scales = weight.abs().amax(dim=1).clamp(min=1e-12) / largest_weight()
    levels = weight.div_(scales[:, None]).round_()
    return levels.to(torch.int8), torch.stack([scales, levels.sum(dim=1) * scales])


def quantized_once(weights: dict[str, Tensor], source: Path) -> dict[str, tuple[Tensor, Tensor]]:
    """It takes a second, so the outcome is kept beside the file that the weights are from, where that is allowed."""
    path = source.with_name(f"{source.stem}.int8-{VERSION}-{largest_weight()}.safetensors")
    try:
        kept = safetensors.torch.load_file(path)
    except (OSError, SafetensorError):
        kept = {}
        for name, weight in weights.items():
            kept[f"{name}.levels"], kept[f"{name}.scales"] = quantized(weight)
        with suppress(OSError), written_whole(path) as file:
            file.write(safetensors.torch.save(kept))
    return {name: (kept[f"{name}.levels"], kept[f"{name}.scales"]) for name in weights}


class Int8Linear:
    """x W^T + b for float32 [n, inputs], with a scale for each output and a range for each row of x."""

    def __init__(self, levels: Tensor, scales: Tensor, bias: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self._zeros = torch.zeros(len(levels), dtype=torch.long)
        (self._scales, self._totals), self._bias = scales.clone(), bias.float()

    def __call__(self, levels: Tensor, step: Tensor, low: Tensor) -> Tensor:
        """Takes x as `levels_of` gives it, so that several layers can share that work."""
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, product, step, out=product).addcmul_(low, self._totals)


def levels_of(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Bytes, with the step and the lowest value of each row."""
    x = _rotated(x)
    low = x.amin(dim=1, keepdim=True)
    step = (x.amax(dim=1, keepdim=True) - low).clamp(min=1e-12) / 255
    levels = x.sub_(low - step / 2).div_(step)
    return torch.from_numpy(levels.numpy().astype(np.uint8)), step, low  # torch's cast takes four times as long


def _rotated(rows: Tensor) -> Tensor:
    """By oneDNN, since `@` goes to MKL, which is half as fast on AMD's processors."""
    return torch.ops.mkldnn._linear_pointwise(rows.reshape(-1, BLOCK), _ROTATION, None, "none", [], "").view(rows.shape)

"""Linear layers in 8-bit integers, for the many processors without bfloat16, where float32 is slow."""

import platform

import torch
from scipy.linalg import hadamard
from torch import Tensor

BLOCK = 64
LARGEST_WEIGHT = 63  # without VNNI, sums of two products with full 8-bit weights would overflow
# A transformer has a few huge activations, which would leave no levels for the rest. This rotation spreads them out.
_ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)


def is_available() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


class Int8Linear:
    """x W^T + b for float32 [n, inputs], with a scale for each output and a range for each row of x."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        weight = _rotated(weight.float())
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
        levels = weight.div_(self._scales[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self._zeros = torch.zeros(len(levels), dtype=torch.long)
        self._totals, self._bias = levels.sum(dim=1) * self._scales, bias.float()

    def __call__(self, x: Tensor) -> Tensor:
        x = _rotated(x)
        low = x.amin(dim=1, keepdim=True)
        step = (x.amax(dim=1, keepdim=True) - low).clamp(min=1e-12) / 255
        levels = x.sub_(low - step / 2).div_(step).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(step).addcmul_(low, self._totals).add_(self._bias)


def _rotated(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, BLOCK) @ _ROTATION).view(rows.shape)

"""SigLIP 2's image tower, a vision transformer. It is written out here because `transformers` takes seconds to load."""

from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from ml.appearance import int8
from ml.runtime.device import has_bfloat16

PATCH, WIDTH, HEADS, LAYERS = 16, 768, 12, 12
TRAINED_SIDE = 14  # patches
PREFIX = "vision_model."
IN_INT8 = ("encoder.", "head.mlp.")
QUERY, KEY, VALUE = range(3)  # in the pooling head's one matrix


class ImageEncoder:
    def __init__(self, path: Path, device: torch.device) -> None:
        self._device = device
        self._dtype = torch.bfloat16 if has_bfloat16(self._device) else torch.float32
        with safe_open(path, "pt") as file:
            names = [name for name in list(file.keys()) if name.startswith(PREFIX)]
            stored = {name[len(PREFIX) :]: file.get_tensor(name) for name in names}
        self._in_int8: dict[str, int8.Int8Linear] = {}
        if device.type == "cpu" and self._dtype == torch.float32 and int8.is_available():
            matrices = [name for name, tensor in stored.items() if name.startswith(IN_INT8) and tensor.dim() == 2]
            layers = {name.removesuffix(".weight"): stored.pop(name) for name in matrices}
            for layer, quantized in int8.quantized_once(layers, path).items():
                self._in_int8[layer] = int8.Int8Linear(*quantized, stored.pop(f"{layer}.bias"))
            # Once glibc has freed a block this large, it keeps smaller ones for reuse. That saves a sixth of a look.
            np.empty(2**24, np.uint8)
        self._weights = {name: tensor.to(device, self._dtype) for name, tensor in stored.items()}
        self._positions: dict[tuple[int, int], Tensor] = {}

    @torch.inference_mode()
    def embed(self, bgr: np.ndarray) -> np.ndarray:
        """A unit vector, [WIDTH], for a picture whose sides are whole patches."""
        tokens = self._tokens(bgr)
        # One learned query attends to the tokens. It meets the keys' matrix first, which saves projecting them.
        query = functional.linear(self._weights["head.probe"][0], *self._pooling(QUERY)).view(HEADS, 1, -1)
        keys = self._pooling(KEY)[0].view(HEADS, -1, WIDTH)
        return self._head((query * query.shape[-1] ** -0.5 @ keys @ tokens.T).softmax(dim=-1) @ tokens)[0]

    @torch.inference_mode()
    def embed_patches(self, bgr: np.ndarray) -> np.ndarray:
        """[row, column, WIDTH]: for each patch, the vector if the picture's were pooled from there and next to it."""
        rows = bgr.shape[0] // PATCH
        tokens = self._tokens(bgr).T.unflatten(1, (rows, -1))
        around = functional.avg_pool2d(tokens, 3, stride=1, padding=1, count_include_pad=False).flatten(1).T
        return self._head(around.expand(HEADS, -1, -1)).reshape(rows, -1, WIDTH)

    def _tokens(self, bgr: np.ndarray) -> Tensor:
        """[patch, WIDTH], row by row."""
        rows, columns = bgr.shape[0] // PATCH, bgr.shape[1] // PATCH
        pixels = torch.from_numpy(bgr[..., ::-1] / np.float32(127.5) - 1).to(self._device, self._dtype)
        patches = pixels.view(rows, PATCH, columns, PATCH, 3).permute(0, 2, 4, 1, 3).flatten(2).flatten(0, 1)
        x = self._linear(patches, "embeddings.patch_embedding") + self._position(rows, columns)
        for number in range(LAYERS):
            layer = f"encoder.layers.{number}"
            normed = self._norm(x, f"{layer}.layer_norm1")
            heard = _attend(*self._linears(normed, [f"{layer}.self_attn.{part}_proj" for part in "qkv"]))
            x = x + self._linear(heard, f"{layer}.self_attn.out_proj")
            x = x + self._mlp(self._norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return self._norm(x, "post_layernorm")

    def _head(self, pooled: Tensor) -> np.ndarray:
        """Unit vectors, [n, WIDTH], from each attention head's mean of tokens, [HEADS, n, WIDTH]."""
        weight, bias = self._pooling(VALUE)
        values = (pooled @ weight.view(HEADS, -1, WIDTH).mT).transpose(0, 1).flatten(1) + bias
        x = self._linear(values, "head.attention.out_proj")
        x = x + self._mlp(self._norm(x, "head.layernorm"), "head.mlp")
        return functional.normalize(x.float()).cpu().numpy()

    def _pooling(self, part: int) -> tuple[Tensor, Tensor]:
        weight, bias = (self._weights[f"head.attention.in_proj_{each}"].chunk(3)[part] for each in ("weight", "bias"))
        return weight, bias

    def _position(self, rows: int, columns: int) -> Tensor:
        if (rows, columns) not in self._positions:
            grid = self._weights["embeddings.position_embedding.weight"].T.reshape(1, WIDTH, TRAINED_SIDE, TRAINED_SIDE)
            grid = functional.interpolate(grid.float(), (rows, columns), mode="bicubic")
            self._positions[rows, columns] = grid[0].flatten(1).T.contiguous().to(self._dtype)
        return self._positions[rows, columns]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return self._linears(x, [name])[0]

    def _linears(self, x: Tensor, names: list[str]) -> list[Tensor]:
        if names[0] in self._in_int8:
            levels = int8.levels_of(x)
            return [self._in_int8[name](*levels) for name in names]
        stored = self._weights
        return [functional.linear(x, stored[f"{name}.weight"].flatten(1), stored[f"{name}.bias"]) for name in names]

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(x, [WIDTH], self._weights[f"{name}.weight"], self._weights[f"{name}.bias"], 1e-6)

    def _mlp(self, x: Tensor, name: str) -> Tensor:
        # It was trained with GELU's tanh form, which differs by under 0.001 and is far slower on a CPU.
        return self._linear(functional.gelu(self._linear(x, f"{name}.fc1")), f"{name}.fc2")


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Multi-head attention over rows of [n, WIDTH]."""
    query, key, value = (part.unflatten(1, (HEADS, -1)).transpose(0, 1) for part in (query, key, value))
    weights = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1)
    return (weights @ value).transpose(0, 1).flatten(1)

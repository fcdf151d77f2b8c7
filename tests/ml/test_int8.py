"""The encoder as it runs on processors without bfloat16."""

import numpy as np
import pytest
import torch

from ml.appearance import encoder, int8, looks, weights
from ml.appearance.crops import crop
from ml.runtime.device import CPU
from tests.ml.yard import HEIGHT, ground, person

pytestmark = pytest.mark.skipif(not int8.is_available(), reason="The int8 kernels are for x86 processors.")


def test_a_huge_activation_leaves_the_others_their_precision():
    random = torch.Generator().manual_seed(0)
    weight, bias, x = (torch.randn(*shape, generator=random) for shape in ((32, 256), (32,), (5, 256)))
    x[:, 7], weight[:, 7] = 60, 0
    exact = x @ weight.T + bias
    assert (int8.Int8Linear(*int8.quantized(weight), bias)(*int8.levels_of(x)) - exact).norm() < 0.2 * exact.norm()


def test_a_look_in_int8_sees_what_one_in_floats_does(monkeypatch):
    picture = ground().copy()
    person(picture, 200, fallen=1.0)
    square = crop(picture, np.array([130, 150, 300, 240]) / HEIGHT, 0, looks.QUICK)
    exact = looks.encoder(CPU).embed(square)
    monkeypatch.setattr(encoder, "has_bfloat16", lambda device: False)
    assert encoder.ImageEncoder(weights.find(), CPU).embed(square) @ exact > 0.98


def test_the_integers_are_kept_beside_the_weights_and_made_again_if_damaged(tmp_path):
    source, matrix = tmp_path / "tower.safetensors", torch.randn(8, 64, generator=torch.Generator().manual_seed(0))

    def levels(of, beside=source):
        return int8.quantized_once({"layer": of}, beside)["layer"][0].tolist()

    first = levels(matrix)
    assert levels(-matrix) == first
    [kept] = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert levels(-matrix) == (-torch.tensor(first)).tolist()
    assert levels(matrix, kept / "no folder" / "tower.safetensors") == first

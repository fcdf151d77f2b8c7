"""The paper's stacked-frame autoencoder: a volume's ten frames are the channels of one picture."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.scorers.volumes.footage import DEPTH
from ml.scorers.volumes.network import Network
from ml.scorers.volumes.scorer import VolumeScorer

STRIDE = 5  # of the 15×15 layers
GAIN = 0.5  # of the first weights
DROPOUT = 0.5


class StackedAutoencoder(Network):
    """512 filters of 15×15, 256 of 4×4 and 128 of 3×3, with two max-pools between; then the same in mirror image.

    A 15×15 filter at stride 5 is computed as a 3×3 filter over 5×5 blocks of pixels laid out as channels. The weights
    and sums are the same, and a CPU takes half the time over them.
    """

    batch_size = 64
    learning_rate = 6e-4
    cpu_epoch_volumes = 640
    cpu_side = 40
    half_precision = True

    def __init__(self) -> None:
        super().__init__()
        layers = [(DEPTH * STRIDE**2, 512, 15 // STRIDE), (512, 256, 4), (256, 128, 3)]
        self.encoder = nn.ModuleList(nn.Conv2d(wide, deep, size, padding=size // 2) for wide, deep, size in layers)
        self.decoder = nn.ModuleList(
            nn.ConvTranspose2d(deep, wide, size, padding=size // 2) for wide, deep, size in layers
        )
        # Each decoding layer starts as the transpose of its encoding layer, which nearly undoes it from the first step.
        with torch.no_grad():
            for encoding, decoding in zip(self.encoder, self.decoder, strict=True):
                decoding.weight.copy_(nn.init.orthogonal_(encoding.weight, GAIN))
                encoding.bias.zero_()
                decoding.bias.zero_()
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, volumes: Tensor) -> Tensor:
        # Unable to copy pixels that it is not shown, the network has to learn how normal things move.
        picture = functional.pixel_unshuffle(functional.dropout(volumes, DROPOUT, self.training), STRIDE)
        pools = []
        for layer in self.encoder[:2]:
            filtered = layer(picture)
            # tanh only rises, so pooling before it gives the same for a quarter of the work.
            pooled, places = functional.max_pool2d(filtered, 2, ceil_mode=True, return_indices=True)
            pools.append((places, filtered.shape[-2:]))
            picture = pooled.tanh()
        code = self.encoder[2](picture).tanh()

        picture = self.decoder[2](code).tanh()
        for layer, (places, size) in zip(self.decoder[1::-1], reversed(pools), strict=True):
            picture = layer(functional.max_unpool2d(picture, places, 2, output_size=size)).tanh()
        return functional.pixel_shuffle(picture, STRIDE)


class StackedScorer(VolumeScorer):
    network_class = StackedAutoencoder

"""The paper's stacked-frame autoencoder: a volume's ten frames are the channels of one picture."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.scorers.volumes.footage import DEPTH
from ml.scorers.volumes.network import Network
from ml.scorers.volumes.scorer import VolumeScorer

STRIDE = 5  # of the 15×15 layers
GAIN = 0.3  # of the first weights: small, so that what is learned soon outweighs them


class StackedAutoencoder(Network):
    """512 filters of 15×15, 256 of 4×4 and 128 of 3×3, with two max-pools between; then the same in mirror image.

    A 15×15 filter at stride 5 is computed as a 3×3 filter over 5×5 blocks of pixels laid out as channels. The weights
    and sums are the same, and a CPU takes half the time over them.
    """

    batch_size = 64
    learning_rate = 3e-4
    cpu_epoch_volumes = 256
    cpu_side = 40
    half_precision = True

    def __init__(self) -> None:
        super().__init__()
        layers = [(DEPTH * STRIDE**2, 512, 15 // STRIDE), (512, 256, 4), (256, 128, 3)]
        # With no biases, an empty scene is rebuilt exactly.
        self.encoder = nn.ModuleList(
            nn.Conv2d(given, filters, size, padding=size // 2, bias=False) for given, filters, size in layers
        )
        self.decoder = nn.ModuleList(
            nn.ConvTranspose2d(filters, given, size, padding=size // 2, bias=False) for given, filters, size in layers
        )
        # Each decoding layer starts as the transpose of its encoding layer, and so already undoes it in part.
        with torch.no_grad():
            for encoding, decoding in zip(self.encoder.parameters(), self.decoder.parameters(), strict=True):
                decoding.copy_(nn.init.orthogonal_(encoding, GAIN))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, volumes: Tensor) -> Tensor:
        picture = functional.pixel_unshuffle(volumes, STRIDE)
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
            picture = layer(functional.max_unpool2d(picture, places, (2, 2), output_size=size)).tanh()
        return functional.pixel_shuffle(picture, STRIDE)


class StackedScorer(VolumeScorer):
    network_class = StackedAutoencoder

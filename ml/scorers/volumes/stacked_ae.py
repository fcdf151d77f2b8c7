"""The paper's stacked-frame autoencoder: a volume's ten frames are the channels of one picture."""

import torch
from torch import Tensor, nn

from ml.scorers.volumes.footage import DEPTH
from ml.scorers.volumes.network import Network
from ml.scorers.volumes.scorer import VolumeScorer

STRIDE = 5  # of the 15×15 layers


class StackedAutoencoder(Network):
    """512 filters of 15×15, 256 of 4×4 and 128 of 3×3, with two max-pools between; then the same in mirror image.

    A 15×15 filter at stride 5 is computed as a 3×3 filter over 5×5 blocks of pixels laid out as channels. The weights
    and sums are the same, and a CPU takes half the time over them.
    """

    batch_size = 64
    learning_rate = 3e-4
    cpu_epoch_volumes = 128
    half_precision = True

    def __init__(self) -> None:
        super().__init__()
        blocks = DEPTH * STRIDE**2
        self.encoder = nn.Sequential(
            nn.PixelUnshuffle(STRIDE),
            nn.Conv2d(blocks, 512, 15 // STRIDE, padding=1),  # 20×20
            nn.MaxPool2d(2),  # tanh only rises, so pooling first gives the same for a quarter of the work
            nn.Tanh(),
            nn.Conv2d(512, 256, 4, padding=2),  # 11×11
            nn.MaxPool2d(2, ceil_mode=True),
            nn.Tanh(),
            nn.Conv2d(256, 128, 3, padding=1),  # 6×6
            nn.Tanh(),
        )
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(128, 256, 3, padding=1),
            nn.Tanh(),
            nn.Upsample(size=11),
            nn.ConvTranspose2d(256, 512, 4, padding=2),  # 10×10
            nn.Tanh(),
            nn.Upsample(scale_factor=2),
            nn.ConvTranspose2d(512, blocks, 15 // STRIDE, padding=1),
            nn.PixelShuffle(STRIDE),
            nn.Tanh(),
        )
        for name, weights in self.named_parameters():
            if name.endswith("bias"):
                nn.init.zeros_(weights)  # so that an empty scene is rebuilt exactly from the start
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, volumes: Tensor) -> Tensor:
        return self.decoder(self.encoder(volumes))


class StackedScorer(VolumeScorer):
    network_class = StackedAutoencoder

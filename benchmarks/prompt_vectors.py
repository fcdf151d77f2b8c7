"""Makes ml/appearance/prompts.npy with SigLIP 2's text tower, and checks our image tower against the reference.

It needs `pip install transformers`, and downloads the whole 1.5 GB model.
"""

import numpy as np
import torch
from transformers import AutoTokenizer, SiglipModel

from ml.appearance import looks, weights
from ml.appearance.prompts import PROMPTS, TEMPLATES
from ml.runtime.device import CPU


@torch.inference_mode()
def main() -> None:
    model = SiglipModel.from_pretrained(weights.REPOSITORY, revision=weights.REVISION)
    tokenizer = AutoTokenizer.from_pretrained(weights.REPOSITORY, revision=weights.REVISION)
    texts = [template.format(prompt) for _, prompt in PROMPTS for template in TEMPLATES]
    tokens = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")["input_ids"]
    vectors = torch.nn.functional.normalize(model.text_model(tokens).pooler_output)
    vectors = torch.nn.functional.normalize(vectors.unflatten(0, (-1, len(TEMPLATES))).mean(dim=1))
    np.save(looks.VECTORS, vectors.half().numpy())

    weights.fetch()
    picture = np.random.default_rng(0).integers(0, 256, (28, 28, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    pixels = torch.from_numpy(picture[..., ::-1] / np.float32(127.5) - 1).permute(2, 0, 1)[None]
    reference = torch.nn.functional.normalize(model.vision_model(pixels).pooler_output)[0].numpy()
    print(f"{len(vectors)} prompts. Cosine to the reference: {reference @ looks.encoder(CPU).embed(picture):.4f}")


if __name__ == "__main__":
    main()

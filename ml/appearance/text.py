"""SigLIP 2's text tower, in NumPy, so that the web server needs no torch.

Its weights are mapped into memory for one pass and then let go, so an idle server holds none of them.
"""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from ml.appearance.text_weights import PREFIX, TABLE, TOKENIZER_FILE, kept_tokens

LENGTH, HEADS, LAYERS = 64, 12, 12  # it was trained on texts padded to this many tokens, and reads the last
PAD, END, FIRST_BYTE = 0, 1, 217  # token ids
SPACE = "▁"

Weights = dict[str, np.ndarray]


def embed(path: Path, text: str) -> np.ndarray:
    """A unit vector, to compare with the image tower's."""
    weights = _mapped(path)
    rows = tokens_of(text, _vocabulary(path.with_name(TOKENIZER_FILE), len(weights[TABLE])))[: LENGTH - 1]
    x = (
        weights[TABLE][[*rows, END] + [PAD] * (LENGTH - 1 - len(rows))]
        + weights["embeddings.position_embedding.weight"]
    )
    for number in range(LAYERS):
        layer = f"encoder.layers.{number}"
        normed = _norm(x, weights, f"{layer}.layer_norm1")
        x = x[-1:] if number == LAYERS - 1 else x
        query = _linear(normed[-len(x) :], weights, f"{layer}.self_attn.q_proj")
        heard = _attend(query, *(_linear(normed, weights, f"{layer}.self_attn.{part}_proj") for part in "kv"))
        x = x + _linear(heard, weights, f"{layer}.self_attn.out_proj")
        h = _linear(_norm(x, weights, f"{layer}.layer_norm2"), weights, f"{layer}.mlp.fc1")
        x = x + _linear(0.5 * h * (1 + np.tanh(0.7978846 * (h + 0.044715 * h * h * h))), weights, f"{layer}.mlp.fc2")
    vector = _linear(_norm(x, weights, "final_layer_norm"), weights, "head")[0]
    return vector / np.linalg.norm(vector)


def tokens_of(text: str, vocabulary: dict[str, int]) -> list[int]:
    """Byte-pair encoding: the neighbours that make the earliest token are joined, again and again."""
    pieces = list(SPACE.join(text.lower().split()))
    while joins := [
        (vocabulary[pair], at) for at in range(len(pieces) - 1) if (pair := pieces[at] + pieces[at + 1]) in vocabulary
    ]:
        at = min(joins)[1]
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
    rows = []
    for piece in pieces:
        rows += [vocabulary[piece]] if piece in vocabulary else [FIRST_BYTE + byte for byte in piece.encode()]
    return rows


@lru_cache(maxsize=1)
def _vocabulary(path: Path, table_rows: int) -> dict[str, int]:
    """Each token's row in the table, from SentencePiece's file: a protobuf that begins with its list of tokens."""
    data, at, pieces = path.read_bytes(), 0, []
    while data[at] == 0x0A:  # then the token's length, the same tag, its text's length and its text
        pieces.append(at)
        at += 2 + data[at + 1]
    starts = (pieces[token] for token in kept_tokens(table_rows))
    return {data[at + 4 : at + 4 + data[at + 3]].decode(): row for row, at in enumerate(starts) if row > END}


def _mapped(path: Path) -> Weights:
    """safetensors' own reader would copy every tensor."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int(data[:8].view("<u8")[0])
    return {
        name.removeprefix(PREFIX): data[start:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
        if name.startswith(PREFIX)
    }


def _linear(x: np.ndarray, weights: Weights, name: str) -> np.ndarray:
    return (weights[f"{name}.weight"] @ x.T).T + weights[f"{name}.bias"]


def _norm(x: np.ndarray, weights: Weights, name: str) -> np.ndarray:
    x = x - x.mean(axis=1, keepdims=True)
    return x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6) * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _attend(query: np.ndarray, key: np.ndarray, value: np.ndarray) -> np.ndarray:
    query, key, value = (
        np.ascontiguousarray(part).reshape(len(part), HEADS, -1).swapaxes(0, 1) for part in (query, key, value)
    )
    logits = query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5
    odds = np.exp(logits - logits.max(axis=2, keepdims=True))
    return (odds / odds.sum(axis=2, keepdims=True) @ value).swapaxes(0, 1).reshape(query.shape[1], -1)

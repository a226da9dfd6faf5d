"""The same network in NumPy, to check model.py against and to time it beside."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

HEAD_SIZE = 64


class Model:
    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights
        positions, width = weights["wpe.weight"].shape
        layers = sum(name.endswith(".ln_1.weight") for name in weights)
        self.cache = np.zeros((layers, 2, width // HEAD_SIZE, positions, HEAD_SIZE), np.float32)

    def linear(self, x: Any, name: str) -> Any:
        result = x @ self.weights[f"{name}.weight"]
        result += self.weights[f"{name}.bias"]
        return result

    def layer_norm(self, x: Any, name: str) -> Any:
        x = x - x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attend(self, x: Any, layer: int, start: int) -> Any:
        end = start + len(x)
        joined = self.linear(x, f"h.{layer}.attn.c_attn")
        parts = joined.reshape(len(x), 3, -1, HEAD_SIZE).transpose(1, 2, 0, 3)
        self.cache[layer, :, :, start:end] = parts[1:]
        keys, values = self.cache[layer, :, :, :end]
        scores = (parts[0] * HEAD_SIZE**-0.5) @ keys.mT
        if len(x) > 1:
            scores += np.triu(np.full((len(x), end), -np.inf, np.float32), start + 1)
        scores -= scores.max(-1, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(-1, keepdims=True)
        return (scores @ values).transpose(1, 0, 2).reshape(x.shape)

    def logits(self, tokens: Sequence[int], start: int) -> Any:
        x = (
            self.weights["wte.weight"][list(tokens)]
            + self.weights["wpe.weight"][start : start + len(tokens)]
        )
        for layer in range(len(self.cache)):
            attended = self.attend(self.layer_norm(x, f"h.{layer}.ln_1"), layer, start)
            x += self.linear(attended, f"h.{layer}.attn.c_proj")
            h = self.linear(self.layer_norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc")
            h *= 0.5 * (1 + np.tanh(0.7978845608 * (h + 0.044715 * h * h * h)))
            x += self.linear(h, f"h.{layer}.mlp.c_proj")
        return self.weights["wte.weight"] @ self.layer_norm(x[-1], "ln_f")

    def generate(self, prompt: Sequence[int]) -> Iterator[int]:
        tokens, start = prompt, 0
        while (end := start + len(tokens)) <= len(self.weights["wpe.weight"]):
            tokens, start = [int(self.logits(tokens, start).argmax())], end
            yield tokens[0]

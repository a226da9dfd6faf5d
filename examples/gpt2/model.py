"""GPT-2 on kjit's arrays, with a cache of keys and values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import kjit
from kjit import Array

HEAD_SIZE = 64


@kjit.fuse
def layer_norm(x: Array, scale: Array, bias: Array) -> Array:
    centred = x - kjit.mean(x, axis=-1, keepdims=True)
    variance = kjit.mean(kjit.square(centred), axis=-1, keepdims=True)
    return centred * kjit.rsqrt(variance + 1e-5) * scale + bias


@kjit.fuse
def gelu(x: Array, bias: Array) -> Array:
    x = x + bias
    return 0.5 * x * (1 + kjit.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


@kjit.fuse
def causal(scores: Array, queries: Array, keys: Array) -> Array:
    """Scales the scores, and hides later positions from each query."""
    return kjit.where(keys <= queries[:, None], scores * HEAD_SIZE**-0.5, -kjit.inf)


@kjit.fuse
def residual(x: Array, change: Array, bias: Array) -> Array:
    return x + (change + bias)


class Block:
    def __init__(self, weights: Mapping[str, Array], positions: Array) -> None:
        self.weights, self.positions = weights, positions
        self.heads = weights["ln_1.weight"].size // HEAD_SIZE
        shape = 2, self.heads, positions.size, HEAD_SIZE
        self.cache = kjit.empty(shape, dtype=kjit.float32, device=positions.device)

    def attend(self, x: Array, start: int) -> Array:
        end = start + len(x)
        joined = kjit.matmul(
            x, self.weights["attn.c_attn.weight"], bias=self.weights["attn.c_attn.bias"]
        )
        parts = kjit.permute_dims(joined.reshape(len(x), 3, self.heads, HEAD_SIZE), (1, 2, 0, 3))
        self.cache[:, :, start:end] = parts[1:]
        keys, values = self.cache[0, :, :end], self.cache[1, :, :end]
        scores = causal(parts[0] @ keys.mT, self.positions[start:end], self.positions[:end])
        return kjit.permute_dims(kjit.softmax(scores) @ values, (1, 0, 2)).reshape(x.shape)

    def __call__(self, x: Array, start: int) -> Array:
        w = self.weights
        attended = self.attend(layer_norm(x, w["ln_1.weight"], w["ln_1.bias"]), start)
        x = residual(x, attended @ w["attn.c_proj.weight"], w["attn.c_proj.bias"])
        hidden = layer_norm(x, w["ln_2.weight"], w["ln_2.bias"]) @ w["mlp.c_fc.weight"]
        return residual(
            x, gelu(hidden, w["mlp.c_fc.bias"]) @ w["mlp.c_proj.weight"], w["mlp.c_proj.bias"]
        )


class Model:
    def __init__(self, weights: Mapping[str, Any], device: str | None = None) -> None:
        self.weights = {name: kjit.asarray(each, device=device) for name, each in weights.items()}
        positions = kjit.arange(len(self.weights["wpe.weight"]), device=device)
        self.blocks: list[Block] = []
        while f"{(prefix := f'h.{len(self.blocks)}.')}ln_1.weight" in weights:
            own = {
                name.removeprefix(prefix): each
                for name, each in self.weights.items()
                if name.startswith(prefix)
            }
            self.blocks.append(Block(own, positions))

    def logits(self, tokens: Array, start: int) -> Array:
        """For what follows the tokens, the first of which is at the position `start`."""
        w = self.weights
        x = w["wte.weight"][tokens] + w["wpe.weight"][start : start + len(tokens)]
        for block in self.blocks:
            x = block(x, start)
        return w["wte.weight"] @ layer_norm(x[-1], w["ln_f.weight"], w["ln_f.bias"])

    def generate(self, prompt: Sequence[int]) -> Iterator[int]:
        """The likeliest token each time, until the model's positions run out."""
        positions = self.weights["wpe.weight"]
        tokens, start = kjit.asarray(prompt, device=positions.device), 0
        while (end := start + len(tokens)) <= len(positions):
            tokens, start = kjit.argmax(self.logits(tokens, start), keepdims=True), end
            yield tokens.item()

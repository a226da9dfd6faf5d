"""GPT-2's weights, as NumPy's arrays by name."""

from pathlib import Path
from typing import Any

import numpy as np

DISTILGPT2 = "distilbert/distilgpt2"


def model_file(model: str, name: str) -> str:
    """`model` is a folder, or a name on Hugging Face."""
    if Path(model).is_dir():
        return str(Path(model, name))
    from huggingface_hub import hf_hub_download

    return str(hf_hub_download(model, name))


def pretrained(model: str = DISTILGPT2) -> dict[str, Any]:
    from safetensors.numpy import load_file

    stored = load_file(model_file(model, "model.safetensors"))
    # The stored causal masks are not needed.
    return {
        name.removeprefix("transformer."): each for name, each in stored.items() if each.ndim < 3
    }


def random(
    layers: int = 6, width: int = 768, vocabulary: int = 50257, positions: int = 1024
) -> dict[str, Any]:
    """By default, in distilgpt2's shapes."""
    shapes: dict[str, tuple[int, ...]] = {
        "wte.weight": (vocabulary, width),
        "wpe.weight": (positions, width),
    }
    layer = {"ln_1": (width,), "attn.c_attn": (width, 3 * width), "attn.c_proj": (width, width)}
    layer |= {"ln_2": (width,), "mlp.c_fc": (width, 4 * width), "mlp.c_proj": (4 * width, width)}
    parts = {
        f"h.{number}.{name}": shape for number in range(layers) for name, shape in layer.items()
    }
    for name, shape in (parts | {"ln_f": (width,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    rng = np.random.default_rng(0)
    return {
        name: rng.standard_normal(shape, np.float32) * shape[0] ** -0.5
        for name, shape in shapes.items()
    }

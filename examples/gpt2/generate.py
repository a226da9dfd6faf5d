"""Continues a text with distilgpt2. It needs numpy, huggingface_hub, safetensors and tokenizers 1."""

import argparse
import sys
from itertools import islice

import model
import reference
import weights
from tokenizers import Tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=30, help="how many to add")
    parser.add_argument(
        "--model", default=weights.DISTILGPT2, help="a folder, or a name on Hugging Face"
    )
    parser.add_argument(
        "--check", action="store_true", help="fail unless NumPy gives the same tokens"
    )
    asked = parser.parse_args()

    tokenizer = Tokenizer.from_file(weights.model_file(asked.model, "tokenizer.json")).compile()
    loaded, prompt = weights.pretrained(asked.model), tokenizer.encode(asked.prompt).ids
    if not 0 < len(prompt) <= len(loaded["wpe.weight"]):
        parser.error(
            f"the prompt has {len(prompt)} tokens, and must have from 1 to {len(loaded['wpe.weight'])}"
        )
    tokens = list(islice(model.Model(loaded).generate(prompt), asked.tokens))
    print(asked.prompt + tokenizer.decode(tokens))
    if asked.check and tokens != list(
        islice(reference.Model(loaded).generate(prompt), asked.tokens)
    ):
        sys.exit("NumPy gives other tokens")


if __name__ == "__main__":
    main()

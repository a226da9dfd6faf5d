"""Builds the model's kernels into a bundle, with no GPU and no download: bundle.py FILE [TARGET]...

It runs a small network of the same form on the CPU device, and has kcache build what that asked for.
"""

import os
import subprocess
import sys
import tempfile


def rehearse() -> None:
    """A prompt of one token needs other kernels than a longer one."""
    import model
    import weights

    network = model.Model(weights.random(layers=1, width=128, vocabulary=64, positions=8))
    for prompt in [1], [1, 2, 3]:
        list(network.generate(prompt))


def main(path: str, *targets: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"KJIT_CACHE_DIR": cache, "KJIT_DEVICE": "cpu"}
        steps = [[sys.executable, __file__, "--rehearse"]]
        if targets:
            steps.append(
                ["kcache", "prewarm", "--from", cache, *(f"--target={each}" for each in targets)]
            )
        for step in *steps, ["kcache", "export", path]:
            subprocess.run(step, env=variables, check=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["--rehearse"]:
        rehearse()
    elif len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    else:
        main(*sys.argv[1:])

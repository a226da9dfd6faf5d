"""The arrays' kernels for a card, built on a machine that has none, and used on the drivers' doubles."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from test_kernels import DOUBLES

EXAMPLE = Path(__file__).parents[2] / "examples/gpt2"
BIN = Path(os.environ["TEST_BUILD_DIR"]) / "bin"


def kcache(cache, *arguments):
    variables = os.environ | {"KJIT_CACHE_DIR": str(cache)}
    return subprocess.run(
        [BIN / "kcache", *arguments], env=variables, capture_output=True, text=True, check=False
    )


@pytest.fixture
def forbidding(python):
    def run(script, device, **variables):
        return python(
            script,
            KJIT_COMPILE="forbid",
            KJIT_DEVICE=device,
            LD_LIBRARY_PATH=str(DOUBLES),
            **variables,
        )

    return run


@pytest.fixture
def target_of(python):
    return lambda device: python(
        "import kjit; print(kjit.Device().target)", KJIT_DEVICE=device, LD_LIBRARY_PATH=str(DOUBLES)
    ).strip()


@pytest.mark.parametrize("device", ["cuda", "hip"])
def test_a_recording_on_the_cpu_serves_any_size_and_alignment(
    python, forbidding, target_of, tmp_path, device
):
    program = """
        import kjit
        x = kjit.empty(({0} + 1, {0}), dtype="float32")[1:, {1}:]
        kjit.exp(x), x + x[:, :1], kjit.sum(x, axis=0), kjit.cumulative_sum(x[0]), kjit.argsort(x[0])
        kjit.ElementwiseKernel("float* x", "x[i] = i")(x)
    """
    python(program.format(4, 0), KJIT_CACHE_DIR=str(tmp_path / "cpu"))
    built = kcache(
        tmp_path / "card", "prewarm", "--from", tmp_path / "cpu", "-t", target_of(device)
    )
    assert built.returncode == 0, built.stderr
    assert "_cpu" not in kcache(tmp_path / "card", "ls").stdout
    for size, offset in (4, 0), (3001, 1), (4096, 0):
        forbidding(program.format(size, offset), device, KJIT_CACHE_DIR=str(tmp_path / "card"))


def test_what_cant_be_retargeted_fails(python, tmp_path):
    python("import kjit; kjit.exact_shapes(kjit.ones)(4)", KJIT_CACHE_DIR=str(tmp_path / "cpu"))
    built = kcache(
        tmp_path / "card", "prewarm", "--from", tmp_path / "cpu", "-t", "sm_90", "--json"
    )
    report = json.loads(built.stdout)
    assert (built.returncode, report["compiled"], report["failed"]) == (1, 0, 1)
    assert "exact shapes" in report["failures"][0]["error"]


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_a_manifest_lists_operations_by_dtype(forbidding, target_of, tmp_path, device):
    manifest = tmp_path / "arrays.toml"
    manifest.write_text(
        '[[arrays]]\noperations = ["full", "add", "pow", "sum"]\ndtypes = "int16"\n'
    )
    built = kcache(tmp_path / "cache", "prewarm", manifest, "-t", target_of(device))
    assert built.returncode == 0, built.stderr
    program = "import kjit; x = kjit.ones((5, 5), dtype='int16'); x += x + x**3; kjit.sum(x.T + 1, axis=0)"
    forbidding(program, device, KJIT_CACHE_DIR=str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('operations = "expp"\ndtypes = "float32"', "exp"),
        ('operations = "bitwise_and"\ndtypes = "float32"', "isn't defined for float32"),
        ('operations = "exp"', "dtypes"),
    ],
)
def test_a_mistake_in_such_a_list_is_named_with_its_line(tmp_path, table, cause):
    (tmp_path / "m.toml").write_text(f"[[arrays]]\n{table}\n")
    refused = kcache(tmp_path / "cache", "prewarm", tmp_path / "m.toml", "-t", "sm_90")
    assert refused.returncode != 0
    assert "m.toml:" in refused.stderr
    assert cause in refused.stderr.splitlines()[0]


def test_entries_say_what_they_compute(python, tmp_path):
    script = """
        import kjit

        @kjit.fuse
        def swish(x):
            return x / (1 + kjit.exp(-x))

        x = kjit.empty(2, dtype="float32")
        kjit.exp(x), swish(x)
    """
    python(script, KJIT_CACHE_DIR=str(tmp_path / "cache"))
    for command in "ls", "top":
        shown = kcache(tmp_path / "cache", command, "-t", "spirv64").stdout
        assert "exp(float32)" in shown
        assert "swish(float32)" in shown


def test_the_language_model_runs_from_its_bundle_and_agrees_with_numpy(
    forbidding, target_of, tmp_path
):
    bundle, path = str(tmp_path / "gpt2.kjit"), f"{BIN}:{os.environ['PATH']}"
    subprocess.run(
        [sys.executable, EXAMPLE / "bundle.py", bundle, target_of("cuda")],
        env=os.environ | {"PATH": path},
        check=True,
    )
    script = f"""
        import sys
        sys.path.insert(0, {str(EXAMPLE)!r})
        import kjit, model, numpy as np, reference, weights
        random = weights.random(layers=2, width=192, vocabulary=1000, positions=200)
        ours, theirs = model.Model(random), reference.Model(random)
        tokens = np.arange(151)
        for start, end in (0, 150), (150, 151):
            logits = ours.logits(kjit.asarray(tokens[start:end]), start)
            kjit.argmax(logits, keepdims=True)
            if kjit.Device().is_cpu:
                np.testing.assert_allclose(logits, theirs.logits(tokens[start:end], start), atol=1e-5)
        assert kjit.stats()["bundle_hits"] > 10
    """
    for device in "cpu", "cuda":
        forbidding(script, device, KJIT_BUNDLES=bundle, KJIT_CACHE_DIR=str(tmp_path / device))

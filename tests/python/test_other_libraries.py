"""scikit-learn, SciPy and MPI on kjit's arrays."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

LIBRARIES = f"{os.environ['PYTHONPATH']}:{os.environ['TEST_DEV_DIR']}/science"
COMPARE = """
    import kjit, numpy as np
    rng = np.random.default_rng(0)
    samples, labels, guesses = rng.normal(size=(12, 3)), rng.integers(3, size=12), rng.integers(3, size=12)

    def compare(function, *arrays):
        ours, theirs = function(*map(kjit.asarray, arrays)), function(*arrays)
        assert isinstance(ours, kjit.Array if isinstance(theirs, np.ndarray) else kjit.Array | float), type(ours)
        np.testing.assert_allclose(np.asarray(ours), theirs, 1e-10, 1e-12)
"""


def test_scikit_learn_computes_on_them(python):
    script = """
    import sklearn
    from sklearn import metrics, model_selection, preprocessing
    sklearn.set_config(array_api_dispatch=True)
    compare(preprocessing.MinMaxScaler().fit_transform, samples)
    compare(preprocessing.LabelEncoder().fit_transform, 5 * labels)
    compare(metrics.accuracy_score, labels, guesses)
    compare(metrics.r2_score, samples, samples**3)
    compare(metrics.pairwise.cosine_similarity, samples)
    compare(lambda x: model_selection.train_test_split(x, random_state=0)[0], samples)
    """
    python(COMPARE + script, PYTHONPATH=LIBRARIES, SCIPY_ARRAY_API="1")


def test_scipy_computes_on_them(python):
    script = """
    from scipy import integrate, special, stats
    compare(lambda x: special.logsumexp(x, axis=1), samples)
    compare(stats.zscore, samples)
    compare(stats.rankdata, labels)
    compare(integrate.trapezoid, samples)
    """
    python(COMPARE + script, PYTHONPATH=LIBRARIES, SCIPY_ARRAY_API="1")


@pytest.mark.skipif(
    not shutil.which("mpirun.openmpi") and "CI" not in os.environ, reason="it needs Open MPI"
)
def test_the_example_averages_across_mpi_ranks():
    example = Path(__file__).parents[2] / "examples/average_ranks.py"
    # MPI listens on every interface, so it gets a network of its own.
    alone = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "3"]
    command = [*alone, *launcher, sys.executable, example]
    variables = os.environ | {"PYTHONPATH": LIBRARIES, "MPI4PY_MPIABI": "openmpi"}
    printed = subprocess.check_output(command, env=variables, text=True, timeout=200)
    assert printed.splitlines()[-1] == str([[0.0, 2.0, 4.0, 6.0]] * 3)

"""The C and C++ examples, which scripts/test-native builds against the installed library."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rankfold as rf
from matrices import decaying

BUILT = os.environ.get("RANKFOLD_EXAMPLES")
pytestmark = [
    pytest.mark.native,
    pytest.mark.skipif(not BUILT, reason="run by scripts/test-native"),
]


def run(program, *arguments, text=None):
    command = [Path(BUILT, program), *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("estimator", [rf.PCA, rf.IncrementalPCA])
def test_c_reproduces_pythons_scores_exactly(estimator, dtype, rng, tmp_path):
    X = decaying(rng, 200, 37) + 100
    model = estimator(5, scale=True, whiten=True).fit(X.astype(dtype))
    model.save(tmp_path / "model")
    rows = "\n".join(" ".join(map(repr, row)) for row in X.tolist())
    scores = np.loadtxt(io.StringIO(run("score_rows", tmp_path / "model", text=rows)))
    assert_array_equal(scores, model.transform(X))


def test_python_reads_the_model_that_cpp_saved(tmp_path):
    assert run("fit_plane", tmp_path / "plane") == "normal 0.6667 -0.3333 0.6667\n"
    model = rf.load(tmp_path / "plane")
    assert_allclose(model.transform([[2, -1, 2]])[0, 2], 3)
    assert (model.n_samples_, model.scale_, model.accuracy_.converged) == (50, None, True)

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
    assert_array_equal(scored_by_c(model, X, tmp_path / "model"), model.transform(X))


def scored_by_c(model, X, path):
    model.save(path)
    rows = "\n".join(" ".join(map(repr, row)) for row in X.tolist())
    return np.loadtxt(io.StringIO(run("score_rows", path, text=rows)))


@pytest.mark.parametrize("kind", "?bhilBHILefdg")
def test_c_opens_a_file_with_numbers_of_any_numpy_type(kind, rng, tmp_path):
    X = rng.integers(0, 9, (30, 3)).astype(float)
    model = rf.PCA(2, ddof=True if kind == "?" else np.dtype(kind).type(1)).fit(X)
    if kind in "efdg":
        model.mean_ = np.array([-2.5, 1e-6, 300], kind)
    assert_allclose(scored_by_c(model, X, tmp_path / "model"), model.transform(X), rtol=1e-14)


def test_python_reads_the_model_that_cpp_saved(tmp_path):
    assert run("fit_plane", tmp_path / "plane") == "normal 0.6667 -0.3333 0.6667\n"
    model = rf.load(tmp_path / "plane")
    assert_allclose(model.transform([[2, -1, 2]])[0, 2], 3)
    assert (model.n_samples_, model.scale_, model.accuracy_.converged) == (50, None, True)

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import rankfold as rf

os.environ["MPLBACKEND"] = "agg"


def pytest_report_header():
    return f"rankfold back end: {rf.get_backend()}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("native") and rf.get_backend() != "native":
        pytest.skip("a promise of the compiled core")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def threads():
    """Sets the thread count for one test."""
    before = rf.get_num_threads()
    yield rf.set_num_threads
    rf.set_num_threads(before)


SVD_METHODS = ["own", "lapack", "eigen"]


@pytest.fixture(params=SVD_METHODS)
def each_svd_method(request):
    """Runs a test under each value of RANKFOLD_SVD."""
    if rf.get_backend() != "native":
        if request.param != "lapack":
            pytest.skip("the fallbacks have LAPACK only")
        yield
        return
    from rankfold import _core

    _core.set_svd_method(SVD_METHODS.index(request.param))
    yield
    _core.set_svd_method(0)


@pytest.fixture
def run_python():
    """Runs code in a new interpreter, with `np` and `rf` imported, and returns what it printed."""

    def run(code, **environment):
        result = subprocess.run(
            [sys.executable, "-c", "import numpy as np, rankfold as rf\n" + textwrap.dedent(code)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run

"""Huge inputs, scarce memory, interruptions and long lives: the right answer or a clear error."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rankfold as rf

pytestmark = [pytest.mark.native, pytest.mark.skipif(sys.platform != "linux", reason="uses /proc")]


@pytest.mark.parametrize("order", ["C", "F"])
def test_entries_beyond_index_two_to_the_31_are_read(order):
    """Pages of zeros that are never written take no memory."""
    rows, columns = 2**26 + 1000, 33
    X = np.zeros((rows, columns), np.float32, order)
    X[-2:, -2:] = [[3, 4], [-3, -4]]
    model = rf.PCA(1).fit(X)
    assert_allclose(model.singular_values_, [50**0.5], rtol=1e-6)
    assert_allclose(model.transform(X)[-3:, 0], [0, 5, -5], rtol=1e-6)


LONG_JOBS = {
    "svd": "rf.svd(X)",
    "pinv": "rf.pinv(X)",
    "lstsq": "rf.lstsq(X, X[0])",
    "stack": "rf.svd(X.reshape(-1, 10, 10))",
    "covariance": "rf.PCA(svd_solver='covariance_eigh').fit(X)",
    "lanczos": "rf.PCA(200, svd_solver='lanczos').fit(X)",
    "truncated": "rf.truncated_svd(X, 200)",
}


@pytest.mark.parametrize("job", LONG_JOBS)
def test_under_a_memory_limit_a_job_succeeds_or_raises_and_the_next_one_works(job, run_python):
    code = f"""
        import resource
        X = np.random.default_rng(0).standard_normal((600, 600))
        np.linalg.svd(X @ X[:, :50])  # OpenBLAS aborts if its own buffers fail
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        outcomes, ceiling = set(), resource.getrlimit(resource.RLIMIT_AS)[1]
        for spare in [*np.geomspace(2e5, 6e7, 12), 1e9]:
            resource.setrlimit(resource.RLIMIT_AS, (used + int(spare), ceiling))
            try:
                {LONG_JOBS[job]}
                outcomes.add("done")
            except MemoryError:
                outcomes.add("refused")
        print(*sorted(outcomes), rf.matrix_rank(X))
    """
    assert run_python(code, RANKFOLD_NUM_THREADS="3") == "done refused 600"


@pytest.mark.parametrize(
    "call",
    [
        "model.transform_one(x)",
        "model.transform(X)",
        "model.fit(X)",
        "rf.svd(X)",
        "rf.pinv(X)",
        "rf.lstsq(X, X[:, 0])",
        "rf.power_iteration(X.T @ X)",
        "stream.partial_fit(X)",
        "model.fit(X * np.nan)",
    ],
)
def test_repeated_calls_do_not_grow_memory(call, run_python):
    code = f"""
        import contextlib
        X = np.random.default_rng(0).random((6, 3))
        x, model, stream, pages = X[0], rf.PCA(2).fit(X), rf.IncrementalPCA(2), []
        for calls in (2000, 30_000):
            for _ in range(calls):
                with contextlib.suppress(ValueError):
                    {call}
            pages.append(int(open("/proc/self/statm").read().split()[1]))
        print(pages[1] - pages[0])
    """
    assert int(run_python(code)) < 100  # a leak of 16 bytes per call would add 117

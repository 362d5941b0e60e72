"""The fallbacks against the core: the same values, ranks, signs, counts, warnings and refusals.

Each rule that both languages hold has a case at its edge. The last test breaks each of those rules
in Python, and checks that its case notices.
"""

import importlib
import inspect
import types
from functools import partial

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import rankfold as rf
from containers import CONTAINERS
from matrices import KINDS, TABLES, decaying, with_deviations, with_singular_values
from outcomes import assert_same_model, assert_same_outcome, outcome_of

pytestmark = pytest.mark.native


def assert_twins(call, assert_same=assert_same_model, fallback="numpy"):
    want = outcome_of(call)
    rf.set_backend(fallback)
    try:
        got = outcome_of(call)
    finally:
        rf.set_backend("native")
    assert_same_outcome(got, want, assert_same)


def pick(rng, options):
    return list(options)[rng.integers(len(options))]


@pytest.mark.parametrize("seed", range(150))
def test_random_fits(seed):
    rng = np.random.default_rng(seed)
    n, d = (int(size) for size in np.exp(rng.uniform(1.7, 5, 2)))
    X = TABLES[pick(rng, TABLES)](rng, n, d).astype(pick(rng, ["f8", "f8", "f4"]))
    table = CONTAINERS[pick(rng, ["array", "csr", "csc", "store"])](X)
    count = pick(rng, [None, 1, 3, int(rng.integers(min(n, d) + 2)), 0.63, 0.97, "mle"])
    weights = pick(rng, [None, None, rng.integers(0, 4, n), rng.uniform(1, 2, n)])
    options = {"scale": seed % 3 == 0, "ddof": seed % 2, "svd_solver": pick(rng, ["auto", "full"])}
    fallback = ["numpy", "numba"][seed % 5 == 0]
    assert_twins(lambda: rf.PCA(count, **options).fit(table, None, weights), fallback=fallback)
    assert_twins(lambda: rf.TruncatedSVD(2).fit(table), fallback=fallback)
    assert_twins(lambda: rf.IncrementalPCA(1).fit(table, None, weights), fallback=fallback)


def assert_same_arrays(got, want):
    for ours, theirs in zip(got, want, strict=True):
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert_allclose(ours, theirs, rtol=1e-5, atol=1e-9 * np.abs(theirs).max(initial=0))


@pytest.mark.parametrize("fallback", ["numpy", "numba"])
@pytest.mark.parametrize("shape", [(3, 3), (9, 6), (6, 9), (40, 25)])
@pytest.mark.parametrize("kind", ["gaussian", "zero", "constant", "few_rows", "rank_deficient"])
def test_matrix_functions(kind, shape, fallback, rng):
    a, b = KINDS[kind](rng, *shape), rng.standard_normal(shape[0])
    rank = np.linalg.matrix_rank(a)

    def results():
        u, s, vh = rf.svd(a)
        leading = rf.truncated_svd(a, 2)
        vectors = u[:, :rank], vh[:rank], leading.Vh[:rank]
        return s, *vectors, leading.S, rf.pinv(a), rf.matrix_rank(a), *rf.lstsq(a, b)

    assert_twins(results, assert_same_arrays, fallback)


def seeded(make, *arguments):
    return make(np.random.default_rng(0), *arguments)


def fit(X, *arguments, weights=None, **options):
    return partial(assert_twins, lambda: rf.PCA(*arguments, **options).fit(X, None, weights))


def arrays(call):
    return partial(assert_twins, call, assert_same_arrays)


def stream_with(**damage):
    model = rf.IncrementalPCA(1).partial_fit(PLAIN)
    state = model.__getstate__()
    state["entries"] |= {f"moments.{name}": value for name, value in damage.items()}
    model.__setstate__(state)
    return model.transform(PLAIN)


PLAIN = seeded(decaying, 40, 5)
STEPS = seeded(with_deviations, 40, 4, np.sqrt([4, 3, 2, 1]))
NEARLY_OPPOSITE = np.outer(np.arange(9.0), [-1, 1 + 5e-7])
EDGE_OF_RANK = seeded(with_singular_values, 60, 4, [1, 1, 2e-14, 8e-15])
TIED = seeded(with_deviations, 50, 3, [1, 1 - 2e-10, 0.5])
ROUNDED = (seeded(with_deviations, 200, 3, [2, 1]) + 100).astype("f4")
GRADED = seeded(with_deviations, 60, 3, [1, 0.1, 1e-4])
NEARLY_LOW_RANK = seeded(with_deviations, 60, 6, [2, 1, 3e-8, 2e-8])
NOISY = seeded(with_deviations, 30, 8, [3, 2.2, 1.75, 1.4, 1.2, 1, 0.9, 0.8])
STAMPED = scipy.sparse.csr_array(seeded(TABLES["counts"], 200, 40) + 1e12 * np.eye(1, 40))

# Each rule: its case, and an edit that breaks it in a module of the package.
RULES = {
    "sign": (fit(PLAIN), "conventions", "deciding < 0", "deciding > 0"),
    "sign_tie": (fit(NEARLY_OPPOSITE, 1), "conventions", "SIGN_TIE = 1e-6", "SIGN_TIE = 1e-7"),
    "rank": (
        arrays(lambda: [rf.matrix_rank(EDGE_OF_RANK)]),
        *("conventions", "EPS * longer_side", "EPS * 2"),
    ),
    "share": (fit(STEPS, 0.7 + 5e-13), "conventions", "else 1e-12", "else 1e-13"),
    "accuracy": (
        fit(GRADED, svd_solver="covariance_eigh"),
        *("conventions", "else 1e-9", "else 1e-5"),
    ),
    "squaring_error": (
        fit(GRADED, svd_solver="gram"),
        *("pca.spectrum", "found.errors = common + ", "found.errors = 0 * common + 0 * "),
    ),
    "better_route": (fit(GRADED), "pca.planner", "solver not in _SQUARING", "True"),
    "ties": (fit(TIED, 1), "pca.model", "allowed_error(dtype) * values[:-1]", "0"),
    "whitening": (fit(ROUNDED), "pca.model", "4 * np.finfo(dtype).eps", "0"),
    "left_over": (
        fit(NEARLY_LOW_RANK, 2),
        "pca.model",
        "error <= _LEFTOVER_ERROR * squares",
        "True",
    ),
    "noise": (fit(PLAIN, 2), "pca.model", "problem.features - kept)", "problem.features)"),
    "arbitrary_axes": (
        arrays(lambda: rf.PCA().fit(np.outer(np.arange(6), [1, 2, 3])).components_),
        *("pca.model", "(30, 0xBF", "(29, 0xBF"),
    ),
    "most_likely": (
        arrays(lambda: [[rf.PCA("mle").fit(NOISY, None, w).n_components_ for w in range(1, 9)]]),
        *("pca.problem", "(half - 1) * math.log(2)", "(half + 4) * math.log(2)"),
    ),
    "constant_column": (
        fit(np.c_[PLAIN, np.full(40, 0.1)], 2, scale=True),
        *("pca.model", "1 / columns.divisors", "columns.map.factor / unit"),
    ),
    "pareto": (
        fit(np.c_[PLAIN, np.full(40, 0.1)], 2, scale="pareto"),
        *("pca.columns", "self.unit / self.divisors", "self.unit / self.divisors**2"),
    ),
    "rounded_constant": (
        fit(np.c_[PLAIN, np.tile([0.3, 0.1 + 0.2], 20)], 2, scale=True),
        *("conventions", "spread <= float(np.finfo(dtype).eps)", "spread <= 0"),
    ),
    "divisor": (fit(PLAIN, weights=3), "pca.request", "ddof / weights.unit", "ddof"),
    "unit_of_weights": (
        fit(PLAIN, ddof=0, weights=1e-320),
        *("pca.request", "float(frequencies.max())", "1.0"),
    ),
    "weights_as_rows": (
        fit(PLAIN[:3], weights=2),
        "pca.request",
        "max(weights.pos",
        "min(weights.pos",
    ),
    "too_few_rows": (
        fit(PLAIN[:1]),
        "pca.request",
        "weights.total == weights.positive_rows",
        "False",
    ),
    "too_many_components": (fit(PLAIN, 6), "pca.request", "asked > most", "asked > most + 1"),
    "tiny_spread": (
        fit((PLAIN * 1e-41).astype("f4"), scale=True),
        *("pca.columns", "1 / np.finfo(dtype).max", "0"),
    ),
    "huge_range": (
        fit(np.array([[1, 8e307], [2, -8e307], [5, 0]]), weights=[0.34, 0.34, 0.33]),
        *("pca.columns", "if np.isinf(deviations).any()", "if False"),
    ),
    "memory": (  # it is refused before the NaN is read
        fit(np.broadcast_to(np.nan, (3, 10**6)), 1, svd_solver="covariance_eigh"),
        *(
            "pca.planner",
            "_require_memory(request, solver)\n    rel",
            "table.moments(None, False)\n    rel",
        ),
    ),
    "offset_column": (
        fit(STAMPED, 3, svd_solver="lanczos"),
        *("sparse", "_OFFSET_DEVIATIONS = 4", "_OFFSET_DEVIATIONS = 1e20"),
    ),
    "merging": (
        partial(assert_twins, lambda: rf.IncrementalPCA(2).fit(CONTAINERS["dask"](PLAIN))),
        *("moments", "a.weight / weight * b.weight", "b.weight"),
    ),
    "damaged_stream": (
        arrays(lambda: stream_with(scatter=np.full((5, 5), 1e200))),
        *("moments", "1e3 * np.sqrt", "1e150 * np.sqrt"),
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_a_shared_rule_holds_at_its_edge(rule):
    RULES[rule][0]()


def functions_of(namespace, module):
    for name, value in namespace.items():
        value = getattr(value, "__func__", value)
        if isinstance(value, types.FunctionType) and value.__module__ == module:
            yield name, value
        elif isinstance(value, type) and value.__module__ == module:
            yield from ((f"{name}.{inner}", f) for inner, f in functions_of(vars(value), module))


@pytest.mark.parametrize("rule", RULES)
def test_breaking_a_shared_rule_in_python_is_noticed(rule, monkeypatch):
    case, name, right, wrong = RULES[rule]
    package = "_common" if name == "conventions" else "_backend.fallback"
    module = importlib.import_module(f"rankfold.{package}.{name}")
    source, broken = inspect.getsource(module), dict(vars(module))
    assert source.count(right) == 1
    exec(source.replace(right, wrong), broken)
    # Swapping the code reaches every module that has imported a function by name.
    replacements = dict(functions_of(broken, module.__name__))
    for key, function in functions_of(vars(module), module.__name__):
        monkeypatch.setattr(function, "__code__", replacements[key].__code__)
    for key, value in broken.items():
        if isinstance(value, int | float):
            monkeypatch.setattr(module, key, value)
    with pytest.raises(AssertionError):
        case()

"""The routes that only large matrices, or many right-hand sides, take."""

import numpy as np
import pytest
from factorisations import assert_is_svd, rounding_of
from numpy.testing import assert_allclose, assert_array_equal

import rankfold as rf
from matrices import (
    HERMITIAN_KINDS,
    KINDS,
    TABLES,
    complex_noise,
    hermitian,
    with_singular_values,
)

HARD = ["gaussian", "zero", "constant", "glued", "clustered", "graded", "rank_deficient"]


@pytest.mark.parametrize("shape", [(1001, 1001), (1008, 1100), (1230, 1011)])
@pytest.mark.parametrize("kind", HARD)
def test_singular_values_through_a_band(kind, shape, rng):
    a = KINDS[kind](rng, *shape)
    want = np.linalg.svd(a, compute_uv=False)
    assert_allclose(rf.svdvals(a), want, rtol=0, atol=rounding_of(a) * want[0])


@pytest.mark.parametrize("kind", HERMITIAN_KINDS)
def test_eigenvalues_through_a_band(kind, rng):
    a = hermitian(rng, kind, 1200 + 5 * HERMITIAN_KINDS.index(kind))
    want = np.linalg.eigvalsh(a)
    assert_allclose(rf.eigvalsh(a), want, rtol=0, atol=rounding_of(a) * np.abs(want).max())


@pytest.mark.parametrize(
    ("shape", "full"), [((200, 200), True), ((260, 150), True), ((130, 400), False)]
)
@pytest.mark.parametrize("kind", KINDS)
def test_float32_factors(kind, shape, full, rng):
    a = KINDS[kind](rng, *shape).astype(np.float32)
    assert_is_svd(a, *rf.svd(a, full))


@pytest.mark.parametrize("decades", [2, 5, 7, 12])
@pytest.mark.parametrize("zero_columns", [0, 9])
def test_every_float32_value_meets_the_accuracy_rule(zero_columns, decades, rng):
    values = np.r_[np.linspace(1, 0.1, 100), np.logspace(-1, -decades, 60)]
    a = with_singular_values(rng, 170, 160, values).astype(np.float32)
    a[:, :zero_columns] = 0
    result = rf.svd(a)
    assert_is_svd(a, *result)
    assert_allclose(
        result.S, np.linalg.svd(a.astype(float), compute_uv=False), rtol=2e-7, atol=1e-15
    )


@pytest.mark.parametrize("shape", [(40, 7), (700, 30), (150, 150), (20, 90)])
@pytest.mark.parametrize("kind", TABLES)
def test_many_sides_get_what_each_gets_alone(kind, shape, rng):
    a = TABLES[kind](rng, *shape)
    b = np.c_[rng.standard_normal((shape[0], 9)), a[:, :2], np.zeros(shape[0])]
    x, residuals, rank, _ = rf.lstsq(a, b)
    lengths = np.linalg.norm(a, axis=0)
    for j in (0, 8, 9, 11):
        alone, squares, rank_alone, _ = rf.lstsq(a, b[:, j])
        assert rank == rank_alone
        scale = np.abs(alone * lengths).max()
        assert_allclose(x[:, j] * lengths, alone * lengths, rtol=1e-9, atol=1e-12 * scale)
        assert_allclose(residuals[j : j + 1], squares, rtol=1e-9, atol=1e-24 * (b[:, j] @ b[:, j]))


@pytest.mark.parametrize("decades", [3, 6, 9, 12])
def test_many_sides_of_an_ill_conditioned_problem_are_still_exact(decades, rng):
    a = with_singular_values(rng, 60, 12, np.logspace(0, -decades, 12))
    b = rng.standard_normal((60, 20))
    alone = np.transpose([rf.lstsq(a, side)[0] for side in b.T])
    assert_allclose(rf.lstsq(a, b)[0], alone, rtol=1e-9)


@pytest.mark.parametrize("shape", [(1, 1), (9, 4), (4, 9), (70, 70), (420, 300)])
@pytest.mark.parametrize("kind", [*HARD, "triangular_kahan", "repeated"])
def test_doing_without_singular_values_changes_no_answer(kind, shape, rng):
    a, b = KINDS[kind](rng, *shape), rng.standard_normal(shape[0])
    want, got = rf.lstsq(a, b), rf.lstsq(a, b, singular_values=False)
    assert got[2:] == (want[2], None)
    assert_allclose(got[0], want[0], rtol=0, atol=1e-12 * np.abs(want[0]).max())


@pytest.mark.native
@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rf.svd(complex_noise(rng, 300, 280)),
        lambda rng: rf.svd(complex_noise(rng, 3001, 5, 4)),
        lambda rng: rf.svd(rng.standard_normal((500, 450), np.float32)),
        lambda rng: [rf.svdvals(rng.standard_normal((1100, 1000)))],
        lambda rng: [rf.eigvalsh(rng.standard_normal((1250, 1250)))],
        lambda rng: rf.eigh(complex_noise(rng, 400, 400)),
        lambda rng: rf.eigh(rng.standard_normal((500, 500))),
        lambda rng: rf.eigh(rng.standard_normal((9001, 3, 3))),
        lambda rng: rf.polar(rng.standard_normal((300, 300)), rotation=True),
        lambda rng: rf.lstsq(rng.standard_normal((5000, 60)), rng.standard_normal((5000, 30))),
        lambda rng: rf.lstsq(rng.standard_normal((700, 650)), rng.standard_normal(700)),
    ],
)
def test_the_thread_count_changes_no_bit(call, threads):
    results = []
    for count in (1, 2, 5):
        threads(count)
        results.append(call(np.random.default_rng(0)))
    for first, *others in zip(*results, strict=True):
        for other in others:
            assert_array_equal(other, first)

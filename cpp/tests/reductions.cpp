// The routes that Python reaches only with large or complex matrices, at sizes that suit
// sanitizers.
#include "check.hpp"
#include "dense/hermitian_eigen.hpp"
#include "dense/random.hpp"
#include "dense/reductions/two_stages.hpp"
#include "dense/svd.hpp"

using namespace rankfold;
using namespace tests;

namespace {

Matrix random_matrix(Index rows, Index cols) {
  Matrix a(rows, cols);
  Random().fill(a);
  return a;
}

bool agree(const Values& a, const Values& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](double x, double y) { return near(x, y, 1e-13 * std::abs(a[0])); });
}

}  // namespace

TEST(a_band_keeps_the_values_at_any_size) {
  for (const Index n : {1, 2, 23, 24, 25, 47, 49, 72, 131, 440}) {
    for (const Index extra : {0, 1, 30}) {
      const Matrix a = random_matrix(n, n + extra);
      const Bidiagonal b = bidiagonal_through_band(Matrix(a.span()));
      CHECK(agree(thin_svd(a, Vectors::none).s, *bidiagonal_svd(b, {}, {})));
    }
    const Matrix a = random_matrix(n, n);
    mirror_lower_triangle(a);
    CHECK(agree(hermitian_eigenpairs(Matrix(a.span()), {}, n, true).values,
                largest_eigenvalues(tridiagonal_through_band(Matrix(a.span())), n)));
  }
}

TEST(complex_values_are_the_roots_of_the_eigenvalues_of_the_square) {
  for (const auto& [m, n] : {std::pair<Index, Index>{1, 1}, {8, 4}, {41, 37}, {300, 9}}) {
    const Matrix parts = random_matrix(m, 2 * n);
    const View<Complex> a = entries_in<Complex>(parts);
    DenseSvdOf<Complex> svd({m, n, m, n});
    decompose(a, svd.view());
    Matrix square(n, 2 * n);
    assign(entries_in<Complex>(square), [&, rows = m](Index i, Index j) {
      Complex sum = 0;
      for (Index r = 0; r < rows; ++r) sum += std::conj(a(r, i)) * a(r, j);
      return sum;
    });
    for (double& value : svd.s) value *= value;
    CHECK(agree(svd.s, hermitian_eigenpairs(std::move(square), {}, n, true).values));
  }
}

#include "dense/hermitian_eigen.hpp"

#include "dense/libraries/eigen.hpp"
#include "dense/reductions/complex_tridiagonalisation.hpp"
#include "dense/reductions/two_stages.hpp"
#include "dense/symmetric_eigen.hpp"

namespace rankfold {
namespace {

const Index kLeastSymmetricForBand = 1000;  // a measured crossover

// Eigen takes over if an iteration stalls.
Eigenpairs pairs_of(const Tridiagonal& t, Index count) {
  if (std::optional<Eigenpairs> found = by_divide_and_conquer(t, count)) return std::move(*found);
  const Index size = count_of(t.diagonal);
  const Matrix whole(size, size);
  for (Index i = 0; i < size; ++i) {
    whole(i, i) = t.diagonal[i];
    if (i > 0) whole(i, i - 1) = whole(i - 1, i) = t.couplings[i];
  }
  Eigenpairs all = eigen_eigenpairs(whole);
  all.values.resize(count);
  return all;
}

}  // namespace

Eigenpairs hermitian_eigenpairs(Matrix parts, Index count, bool with_vectors) {
  const Index size = parts.rows();
  if (parts.cols() == size) {
    if (with_vectors) return largest_eigenpairs(parts, count);
    const Tridiagonal t = size >= kLeastSymmetricForBand
                              ? tridiagonal_through_band(std::move(parts))
                              : Tridiagonalisation(parts, 1).tridiagonal();
    return {largest_eigenvalues(t, count), {}};
  }
  const ComplexTridiagonalisation reduction(std::move(parts));
  if (!with_vectors) return {largest_eigenvalues(reduction.tridiagonal(), count), {}};
  Eigenpairs real = pairs_of(reduction.tridiagonal(), count);
  Matrix vectors = Matrix::uninitialised(count, 2 * size);
  copy(real.vectors.row_range(0, count), vectors);
  reduction.map_back(vectors);
  return {std::move(real.values), std::move(vectors)};
}

}  // namespace rankfold

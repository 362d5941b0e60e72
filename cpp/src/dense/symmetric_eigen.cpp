#include "dense/symmetric_eigen.hpp"

#include <optional>

#include "dense/eigen.hpp"
#include "dense/lapack.hpp"
#include "dense/tridiagonalisation.hpp"

namespace rankfold {
namespace {

// Up to here, setting up bisection costs more than Eigen's whole solution.
constexpr Index kLargestForEigen = 16;
// From here the matrix is out of cache, and LAPACK's blocked reduction wins.
constexpr Index kSmallestForLapack = 1400;

std::optional<Eigenpairs> all_eigenpairs(ConstSpan symmetric) {
  if (symmetric.rows <= kLargestForEigen) return eigen_eigenpairs(symmetric);
  return symmetric.rows >= kSmallestForLapack ? lapack_eigenpairs(symmetric) : std::nullopt;
}

}  // namespace

Eigenpairs largest_eigenpairs(ConstSpan symmetric, Index count,
                              FunctionRef<Index(const Values&)> vectors_wanted) {
  if (std::optional<Eigenpairs> all = all_eigenpairs(symmetric)) {
    all->values.resize(count);
    all->vectors.resize(vectors_wanted(all->values), symmetric.cols);
    return std::move(*all);
  }
  const double factor = normalising_factor(largest_magnitude(symmetric));
  const Tridiagonalisation reduction(symmetric, factor);
  const Values scaled = largest_eigenvalues(reduction.tridiagonal(), count);
  Eigenpairs pairs{scaled, {}};
  scale(pairs.values.data(), count, 1 / factor);
  const Index wanted = vectors_wanted(pairs.values);
  if (std::optional<Matrix> vectors = eigenvectors(reduction.tridiagonal(), scaled, wanted)) {
    pairs.vectors = std::move(*vectors);
    reduction.map_back(pairs.vectors);
  } else {
    std::optional<Eigenpairs> all = lapack_eigenpairs(symmetric);
    pairs.vectors = all ? std::move(all->vectors) : eigen_eigenpairs(symmetric).vectors;
    pairs.vectors.resize(wanted, symmetric.cols);
  }
  return pairs;
}

}  // namespace rankfold

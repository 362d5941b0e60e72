#include "dense/symmetric_eigen.hpp"

#include <optional>

#include "dense/libraries/eigen.hpp"
#include "dense/libraries/lapack.hpp"
#include "dense/reductions/tridiagonalisation.hpp"

namespace rankfold {
namespace {

// Up to here, setting up bisection costs more than Eigen's whole solution.
constexpr Index kLargestForEigen = 16;

}  // namespace

Eigenpairs largest_eigenpairs(ConstSpan symmetric, Index count,
                              FunctionRef<Index(const Values&)> vectors_wanted) {
  if (symmetric.rows <= kLargestForEigen) {
    Eigenpairs all = eigen_eigenpairs(symmetric);
    all.values.resize(count);
    all.vectors.resize(vectors_wanted(all.values), symmetric.cols);
    return all;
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

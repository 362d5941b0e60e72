#include "dense/lapack.hpp"

#include <atomic>

#include "rankfold/lapack.hpp"

namespace rankfold {
namespace {

std::atomic<const Lapack*> lent{nullptr};

}  // namespace

void lend_lapack(const Lapack* lapack) { lent.store(lapack); }

std::optional<DenseSvd> lapack_svd(ConstSpan square, bool with_vectors) {
  const Lapack* lapack = lent.load();
  if (!lapack) return std::nullopt;
  const Index size = with_vectors ? square.rows : 0;
  DenseSvd svd{Matrix::uninitialised(size, size), Values(square.rows),
               Matrix::uninitialised(size, size)};
  if (!lapack->svd(square, svd.u, svd.s.data(), svd.vh)) return std::nullopt;
  return svd;
}

std::optional<Eigenpairs> lapack_eigenpairs(ConstSpan symmetric) {
  const Lapack* lapack = lent.load();
  if (!lapack) return std::nullopt;
  Eigenpairs pairs{Values(symmetric.rows), Matrix::uninitialised(symmetric.rows, symmetric.rows)};
  if (!lapack->symmetric_eigen(symmetric, pairs.values.data(), pairs.vectors)) return std::nullopt;
  return pairs;
}

}  // namespace rankfold

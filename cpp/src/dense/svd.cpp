#include "dense/svd.hpp"

#include "dense/eigen.hpp"
#include "dense/lapack.hpp"

namespace rankfold {

DenseSvd square_svd(ConstSpan a, bool with_vectors) {
  constexpr Index kSmallestForLapack = 14;
  if (a.rows >= kSmallestForLapack) {
    if (std::optional<DenseSvd> lent = lapack_svd(a, with_vectors)) return std::move(*lent);
  }
  return eigen_svd(a, with_vectors);
}

}  // namespace rankfold

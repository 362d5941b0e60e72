// Factorisations by the host's LAPACK, with no result if none is lent or it fails.
#pragma once

#include <optional>

#include "dense/svd.hpp"
#include "dense/symmetric_eigen.hpp"

namespace rankfold {

std::optional<DenseSvd> lapack_svd(ConstSpan square, bool with_vectors);
std::optional<Eigenpairs> lapack_eigenpairs(ConstSpan symmetric);

}  // namespace rankfold

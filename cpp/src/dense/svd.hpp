#pragma once

#include "dense/matrix.hpp"

namespace rankfold {

// a = u diag(s) vh, with s descending and no convention on signs.
struct DenseSvd {
  Matrix u;
  Values s;
  Matrix vh;
};

// Of a finite square matrix.
DenseSvd square_svd(ConstSpan a, bool with_vectors = true);

}  // namespace rankfold

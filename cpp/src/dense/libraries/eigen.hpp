// Eigen's decompositions. Each is compiled once, for double, in a file of its own.
#pragma once

#include "dense/svd.hpp"
#include "dense/symmetric_eigen.hpp"

namespace rankfold {

// Of a matrix scaled to about 1.
DenseSvd eigen_svd(const Matrix& square, bool with_vectors);

Eigenpairs eigen_eigenpairs(ConstSpan symmetric);

// a = q r for a matrix at least as tall as wide and scaled to about 1; r is square.
// q has `q_cols` orthonormal columns: none, a.cols or a.rows.
struct Qr {
  Matrix q, r;
};
Qr eigen_qr(ConstSpan a, Index q_cols);

}  // namespace rankfold

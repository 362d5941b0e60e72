#include <Eigen/QR>

#include "dense/libraries/eigen.hpp"
#include "dense/libraries/eigen_bridge.hpp"

namespace rankfold {

Qr eigen_qr(ConstSpan a, Index q_cols) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(to_eigen(a));
  Eigen::MatrixXd q = Eigen::MatrixXd::Identity(a.rows, q_cols);
  if (q_cols > 0) q.applyOnTheLeft(qr.householderQ());
  Qr result{Matrix(span_of(q)), Matrix(span_of(qr.matrixQR()).row_range(0, a.cols))};
  for (Index i = 0; i < a.cols; ++i) std::fill_n(result.r.row(i), i, 0.0);
  return result;
}

}  // namespace rankfold

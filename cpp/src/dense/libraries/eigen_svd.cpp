// Eigen deprecates choosing the factors at run time, but the alternative compiles the SVD twice.
#define EIGEN_NO_DEPRECATED_WARNING
#include <Eigen/SVD>
#include <cmath>

#include "dense/libraries/eigen.hpp"
#include "dense/libraries/eigen_bridge.hpp"
#include "dense/products.hpp"
#include "dense/random.hpp"

namespace rankfold {
namespace {

constexpr Index kProbes = 8;

// Divide and conquer reports success even where it has failed, so a few random vectors check that
// the factors are orthogonal and reproduce a. Values alone must add up to a's norm.
bool passes_probe(const Matrix& a, const DenseSvd& svd) {
  const Index size = a.rows();
  const double allowed = 16 * rounding_level(size);
  if (svd.u.rows() == 0) {
    double squares = 0;
    for (Index i = 0; i < size; ++i) squares += dot(a.row(i), a.row(i), size);
    return std::abs(dot(svd.s.data(), svd.s.data(), size) - squares) <= allowed * squares;
  }
  const auto agree = [&](const Matrix& x, const Matrix& y, double magnitude) {
    const auto close = [&](double p, double q) { return std::abs(p - q) <= allowed * magnitude; };
    for (Index i = 0; i < kProbes; ++i) {
      if (!std::equal(x.row(i), x.row(i) + size, y.row(i), close)) return false;
    }
    return true;
  };
  const Matrix x(kProbes, size);
  Random().fill(x);
  const Matrix xu = product(x, svd.u), xvh = product(x, svd.vh);
  if (!agree(product(xu, svd.u.span().transposed()), x, 1) ||
      !agree(product(xvh, svd.vh.span().transposed()), x, 1)) {
    return false;
  }
  for (Index i = 0; i < kProbes; ++i) {
    for (Index j = 0; j < size; ++j) xu(i, j) *= svd.s[j];
  }
  return agree(product(xu, svd.vh), product(x, a), svd.s[0]);
}

DenseSvd solve(ConstSpan a, bool with_vectors, int largest_for_jacobi) {
  Eigen::BDCSVD<Eigen::MatrixXd> solver;
  solver.setSwitchSize(largest_for_jacobi);
  solver.compute(to_eigen(a), with_vectors ? Eigen::ComputeFullU | Eigen::ComputeFullV : 0);
  const Index vectors = with_vectors ? a.rows : 0;
  DenseSvd svd({a.rows, a.rows, vectors, vectors});
  std::copy_n(solver.singularValues().data(), a.rows, svd.s.data());
  if (with_vectors) {
    copy(span_of(solver.matrixU()), svd.u);
    copy(span_of(solver.matrixV()).transposed(), svd.vh);
  }
  return svd;
}

}  // namespace

DenseSvd eigen_svd(const Matrix& square, bool with_vectors) {
  // Before version 5, divide and conquer can index out of bounds.
  if (EIGEN_MAJOR_VERSION >= 5) {
    DenseSvd svd = solve(square, with_vectors, 16);
    if (passes_probe(square, svd)) return svd;
  }
  return solve(square, with_vectors, int(square.rows()) + 16);
}

}  // namespace rankfold

// Small matrices, several at a time: fill and normalise each input, run, and read the factors.
// S is double or Complex.
#pragma once

#include "dense/svd.hpp"
#include "kernels/dispatch.hpp"

namespace rankfold {

// Whether `count` matrices, one to a SIMD lane, would use over half of the lanes.
inline bool fills_lanes(Index count) { return 2 * count > kernels::active().lanes; }

// The rare part of the function below. `total` is the sum of the sizes of the entries' parts.
template <class S>
double rescale_small(View<S> a, double total);

// Scales a small matrix to about 1, and returns the factor. If the matrix is not finite, both
// become zero.
template <class S>
inline double normalise_small(const View<S>& a) {
  double total = 0;  // within a small factor of the largest entry, and NaN if one is
  for (Index i = 0; i < a.rows; ++i) {
    double sum = 0;
    for (Index j = 0; j < a.cols; ++j) {
      sum += std::abs(std::real(a(i, j)));
      if constexpr (kParts<S> == 2) sum += std::abs(a(i, j).imag());
    }
    total += sum;
  }
  return total > 0x1p-10 && total < 0x1p40 ? 1 : rescale_small(a, total);
}

// The SVDs of lanes() matrices.
template <class S>
class JacobiBatch {
 public:
  // `count` is how many matrices there are to do in all.
  static bool suits(const SvdShape& shape, Index count);
  JacobiBatch(const SvdShape& shape, Index count);

  Index lanes() const { return lanes_; }
  View<S> input(Index lane) const {
    const View<S> columns = entries(lane, 0, job_.length, job_.count);
    return wide_ ? columns.transposed() : columns;
  }
  double normalise(Index lane) const {
    return normalise_small(entries(lane, 0, job_.length, job_.count).transposed());
  }

  void run() const;

  // Valid until the next call.
  SvdViewOf<S> factors(Index lane);

 private:
  View<S> entries(Index lane, Index first, Index rows, Index cols) const {
    return {reinterpret_cast<S*>(job_.columns) + lane + first * lanes_, rows, cols, lanes_,
            job_.stride / kParts<S>};
  }

  bool wide_;
  Index lanes_;
  Index long_vectors_;  // how many are wanted on the long side
  Buffer<double> storage_;
  kernels::Jacobi job_;
  double values_[kernels::kJacobiMostColumns];
};

}  // namespace rankfold

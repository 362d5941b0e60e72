// Small matrices, several at a time: fill and normalise each input, run, and read the factors.
// S is double or Complex.
#pragma once

#include <optional>

#include "dense/svd.hpp"

namespace rankfold {

// Scales a small matrix to about 1, and returns the factor. One that is not finite becomes zero.
template <class S>
std::optional<double> normalise_small(View<S> a);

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
  std::optional<double> normalise(Index lane) const {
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

#pragma once

#include <optional>

#include "dense/svd.hpp"

namespace rankfold {

// The SVDs of lanes() small matrices at once: fill and normalise each input, run, read the factors.
class JacobiBatch {
 public:
  static bool suits(const SvdShape& shape);

  // `count` is how many matrices there are to do in all.
  JacobiBatch(const SvdShape& shape, Index count);

  Index lanes() const { return lanes_; }
  Span input(Index lane) const {
    const Span columns = entries(lane, 0, job_.length, job_.count);
    return wide_ ? columns.transposed() : columns;
  }

  // Scales an input to about 1, and returns the factor. One that is not finite becomes zero.
  std::optional<double> normalise(Index lane) const;

  void run() const;

  // Valid until the next call.
  SvdView factors(Index lane);

 private:
  Span entries(Index lane, Index first, Index rows, Index cols) const {
    return {job_.columns + lane + first * lanes_, rows, cols, lanes_, job_.stride};
  }

  bool wide_;
  Index lanes_;
  Index long_vectors_;  // how many are wanted on the long side
  Buffer<double> storage_;
  kernels::Jacobi job_;
  double values_[kernels::kJacobiMostColumns];
};

}  // namespace rankfold

// The eigenpairs of several small Hermitian matrices at once. It is used as a JacobiBatch is.
#pragma once

#include "dense/jacobi_batch.hpp"
#include "kernels/dispatch.hpp"

namespace rankfold {

// The values ascend, as a row, and each has a row of `vectors` if those were wanted.
template <class S>
struct EigenView {
  Span values;
  View<S> vectors;
};

template <class S>
class HermitianBatch {
 public:
  // `count` is how many matrices there are to do in all.
  static bool suits(Index size, Index count) {
    // Measured crossovers.
    constexpr Index kLargestInStack = 22, kLargestAlone = kParts<S> == 2 ? 8 : 10;
    return size <= (fills_lanes(count) ? kLargestInStack : kLargestAlone);
  }

  HermitianBatch(Index size, bool with_vectors) : lanes_(kernels::active().lanes) {
    const Index square = size * size * lanes_ * kParts<S>;
    storage_ = Buffer<double>(2 * square + size * lanes_);
    double* first = storage_.data();
    std::fill_n(first, square, 0.0);
    job_ = {first, size, first + 2 * square, with_vectors ? first + square : nullptr};
  }

  Index lanes() const { return lanes_; }
  View<S> input(Index lane) const { return square_at(job_.matrix, lane); }
  double normalise(Index lane) const { return normalise_small(input(lane)); }

  void run() const {
    const kernels::Kernels& kernel = kernels::active();
    kParts<S> == 2 ? kernel.hermitian_jacobi(job_) : kernel.symmetric_jacobi(job_);
  }

  EigenView<S> factors(Index lane) const {
    return {{job_.values + lane, 1, job_.size, 0, lanes_},
            job_.vectors ? square_at(job_.vectors, lane) : View<S>{}};
  }

 private:
  View<S> square_at(double* first, Index lane) const {
    return {reinterpret_cast<S*>(first) + lane, job_.size, job_.size, job_.size * lanes_, lanes_};
  }

  Index lanes_;
  Buffer<double> storage_;
  kernels::HermitianJacobi job_;
};

}  // namespace rankfold

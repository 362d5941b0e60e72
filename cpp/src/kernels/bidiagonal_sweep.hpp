// The inner loop of bidiagonalisation. A row is updated and takes part in both of the next step's
// products while it is in the first-level cache, so each step reads the matrix once.
#pragma once

#include "kernels/simd.hpp"

namespace rankfold::kernels {
namespace {

template <int Rows>
void bidiagonal_rows(const BidiagonalSweep job, Index i) {
  double* const a = job.a + i * job.stride;
  Doubles minus_p[Rows], minus_u[Rows], sums[Rows];
  RANKFOLD_UNROLL
  for (int r = 0; r < Rows; ++r) {
    minus_p[r] = splat(-job.p[i + r]);
    minus_u[r] = splat(-job.u[i + r]);
    sums[r] = Doubles{};
  }
  for (Index j = 0; j < job.cols; j += kLanes<double>) {
    const Doubles v = load(job.v + j), z = load(job.z + j), next = load(job.next_v + j);
    RANKFOLD_UNROLL
    for (int r = 0; r < Rows; ++r) {
      double* entry = a + r * job.stride + j;
      const Doubles x = multiply_add(minus_p[r], v, multiply_add(minus_u[r], z, load(entry)));
      store(entry, x);
      sums[r] = multiply_add(x, next, sums[r]);
    }
  }
  sum_lanes<Rows>(sums);
  Doubles column[Rows];
  RANKFOLD_UNROLL
  for (int r = 0; r < Rows; ++r) {
    const double p = job.next_tau * sums[r / kLanes<double>][r % kLanes<double>];
    job.p[i + r] = p;
    column[r] = splat(job.column[i + r] = a[r * job.stride + job.cols - 1] - p);
  }
  for (Index j = 0; j < job.cols; j += kLanes<double>) {
    Doubles y = load(job.y + j);
    RANKFOLD_UNROLL
    for (int r = 0; r < Rows; ++r) y = multiply_add(column[r], load(a + r * job.stride + j), y);
    store(job.y + j, y);
  }
}

void bidiagonal_sweep(const BidiagonalSweep& job, Index first, Index end) {
  constexpr int kRows = 4;
  for (Index j = 0; j < job.cols; j += kLanes<double>) store(job.y + j, Doubles{});
  const Index groups = (end - first) / kRows;
  // Alternate sweeps run in opposite directions, and so begin on the rows still in cache.
  for (Index g = 0; g < groups; ++g) {
    bidiagonal_rows<kRows>(job, first + kRows * (job.cols % 2 ? g : groups - 1 - g));
  }
  for (Index i = first + kRows * groups; i < end; ++i) bidiagonal_rows<1>(job, i);
}

}  // namespace
}  // namespace rankfold::kernels

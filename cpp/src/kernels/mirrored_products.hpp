// A symmetric matrix times a few vectors. Each entry is loaded once, and used on both sides.
#pragma once

#include "kernels/simd.hpp"

namespace rankfold::kernels {
namespace {

void add_mirrored_products(const MirroredTile& given, Lookahead& ahead) {
  constexpr int kRows = kTileRows / 2, kVectors = kMirroredVectors, kCount = kRows * kVectors;
  const MirroredTile job = given;
  for (Index i = 0; i < job.rows; i += kRows) {
    const double* corner = job.entries + i * job.stride;
    Doubles dots[kCount], heads[kCount];
    RANKFOLD_UNROLL
    for (int t = 0; t < kCount; ++t) {
      dots[t] = Doubles{};
      heads[t] = splat(job.down[t / kRows * job.vector_stride + i + t % kRows]);
    }
    for (Index j = 0; j < job.cols; j += kLanes<double>) {
      if (j % (4 * kLanes<double>) == 0 && ahead.runs > 0) step(ahead, 4 * 2 * kCount);
      Doubles entries[kRows];
      RANKFOLD_UNROLL
      for (int r = 0; r < kRows; ++r) entries[r] = in_register(load(corner + r * job.stride + j));
      RANKFOLD_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Doubles x = in_register(load(job.across + v * job.vector_stride + j));
        double* target = job.across_sums + v * job.sum_stride + j;
        Doubles sum = load(target);
        RANKFOLD_UNROLL
        for (int r = 0; r < kRows; ++r) {
          dots[v * kRows + r] = multiply_add(entries[r], x, dots[v * kRows + r]);
          sum = multiply_add(entries[r], heads[v * kRows + r], sum);
        }
        store(target, sum);
      }
    }
    sum_lanes<kCount>(dots);
    RANKFOLD_UNROLL
    for (int t = 0; t < kCount; ++t) {
      job.down_sums[t / kRows * job.sum_stride + i + t % kRows] +=
          dots[t / kLanes<double>][t % kLanes<double>];
    }
  }
}

}  // namespace
}  // namespace rankfold::kernels

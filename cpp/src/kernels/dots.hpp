// Products of rows with rows.
#pragma once

#include "kernels/simd.hpp"

namespace rankfold::kernels {
namespace {

constexpr int kDotRows = kTileRows * kTileVectors / 4;
constexpr int kDotCols = 4;

template <int Rows, int Cols, bool Partial, class T>
RANKFOLD_INLINE void add_lane_products(Vector<T>* tile, const T* a, Index a_stride, const T* b,
                                       Index b_stride, Index count) {
  Vector<T> left[Rows];
  RANKFOLD_UNROLL
  for (int r = 0; r < Rows; ++r)
    left[r] = in_register(load_as<T, Partial>(a + r * a_stride, count));
  RANKFOLD_UNROLL
  for (int c = 0; c < Cols; ++c) {
    const Vector<T> right = in_register(load_as<T, Partial>(b + c * b_stride, count));
    RANKFOLD_UNROLL
    for (int r = 0; r < Rows; ++r) {
      tile[r * Cols + c] = multiply_add(left[r], right, tile[r * Cols + c]);
    }
  }
}

template <int Rows, int Cols, class T>
void dots_tile(const Dots<T>& job, Index i, Index j, Lookahead& ahead) {
  constexpr Index kWidth = kLanes<T>;
  const Index a_stride = job.a_stride, b_stride = job.b_stride;
  const T* a = job.a + i * a_stride;
  const T* b = job.b + j * b_stride;
  Vector<T> tile[Rows * Cols];
  RANKFOLD_UNROLL
  for (int t = 0; t < Rows * Cols; ++t) tile[t] = Vector<T>{};
  for (Index left = job.depth / kWidth; left > 0; left -= kRoundsPerStep) {
    step(ahead, least(left, kRoundsPerStep) * Rows * Cols);
    _Pragma("GCC unroll 1") for (Index p = least(left, kRoundsPerStep); p > 0;
                                 --p, a += kWidth, b += kWidth) {
      add_lane_products<Rows, Cols, false>(tile, a, a_stride, b, b_stride, kWidth);
    }
  }
  if (const Index count = job.depth % kWidth; count > 0) {
    add_lane_products<Rows, Cols, true>(tile, a, a_stride, b, b_stride, count);
  }
  sum_lanes<Rows * Cols>(tile);

  constexpr int kVectors = (Rows * Cols + kWidth - 1) / kWidth;
  T sums[kVectors * kWidth];
  RANKFOLD_UNROLL
  for (int v = 0; v < kVectors; ++v) store(sums + v * kWidth, tile[v]);
  const Index c_stride = job.c_stride;
  const bool accumulate = job.accumulate;
  T* c = job.c + i * c_stride + j;
  RANKFOLD_UNROLL
  for (int r = 0; r < Rows; ++r, c += c_stride) {
    if (accumulate) {
      RANKFOLD_UNROLL
      for (int t = 0; t < Cols; ++t) c[t] += sums[r * Cols + t];
    } else {
      __builtin_memcpy(c, sums + r * Cols, Cols * sizeof(T));
    }
  }
}

template <int Rows, class T>
void dots_rows(const Dots<T>& job, Index i, Lookahead& ahead) {
  Index j = 0;
  for (; j + kDotCols <= job.cols; j += kDotCols) dots_tile<Rows, kDotCols>(job, i, j, ahead);
  if (job.cols - j == 3) dots_tile<Rows, 3>(job, i, j, ahead);
  if (job.cols - j == 2) dots_tile<Rows, 2>(job, i, j, ahead);
  if (job.cols - j == 1) dots_tile<Rows, 1>(job, i, j, ahead);
}

template <class T>
void dots(const Dots<T>& job, Lookahead& ahead) {
  Index i = 0;
  for (; i + kDotRows <= job.rows; i += kDotRows) dots_rows<kDotRows>(job, i, ahead);
  for (; i + 2 <= job.rows; i += 2) dots_rows<2>(job, i, ahead);
  if (i < job.rows) dots_rows<1>(job, i, ahead);
}

}  // namespace
}  // namespace rankfold::kernels

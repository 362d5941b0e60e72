// Centring, scaling and reordering a block on its way into cache.
#pragma once

#include "kernels/simd.hpp"

namespace rankfold::kernels {
namespace {

enum class Features { none, in_columns, in_rows };

// The affine map of the vector that starts at (i, j).
template <Features Where, bool Partial, class T>
RANKFOLD_INLINE Vector<T> map(const Affine<T>& affine, Vector<T> x, Index i, Index j, Index count) {
  if constexpr (Where == Features::in_columns) {
    x = multiply_add(x - load_as<T, Partial>(affine.shift + j, count),
                     load_as<T, Partial>(affine.factor + j, count),
                     -load_as<T, Partial>(affine.residue + j, count));
    if (affine.weight) x *= affine.weight[i];
  } else if constexpr (Where == Features::in_rows) {
    x = multiply_add(x - affine.shift[i], splat(affine.factor[i]), -splat(affine.residue[i]));
    if (affine.weight) x *= load_as<T, Partial>(affine.weight + j, count);
  }
  return x;
}

template <class In, class Out>
RANKFOLD_INLINE Out* column_target(const Pack<In, Out>& job, Index j) {
  return job.target + j / kPanelWidth<Out> * job.panel_stride + j % kPanelWidth<Out>;
}

template <Features Where, class In, class Out>
void pack_contiguous_rows(const Pack<In, Out> job) {
  constexpr Index kWidth = kLanes<Out>;
  for (Index i = 0; i < job.rows; ++i) {
    const In* source = job.source + i * job.row_stride;
    Out* target = job.target + i * job.target_stride;
    Index j = 0;
    for (; j + kPanelWidth<Out> <= job.cols; target += job.panel_stride) {
      RANKFOLD_UNROLL
      for (int v = 0; v < kTileVectors; ++v, j += kWidth) {
        const Vector<Out> x = load_as<Out, false>(source + j, kWidth);
        store(target + v * kWidth, map<Where, false>(job.affine, x, i, j, kWidth));
      }
    }
    for (; j + kWidth <= job.cols; j += kWidth, target += kWidth) {
      const Vector<Out> x = load_as<Out, false>(source + j, kWidth);
      store(target, map<Where, false>(job.affine, x, i, j, kWidth));
    }
    if (const Index count = job.cols - j; count > 0) {
      const Vector<Out> x = load_as<Out, true>(source + j, count);
      store(target, map<Where, true>(job.affine, x, i, j, count));
    }
  }
}

template <Features Where, bool Partial, class In, class Out>
RANKFOLD_INLINE void pack_square(const Pack<In, Out>& job, Index i, Index j, Index height,
                                 Index width) {
  constexpr int kWidth = kLanes<Out>;
  const In* source = job.source + i + j * job.col_stride;
  Vector<Out> square[kWidth];
  RANKFOLD_UNROLL
  for (int c = 0; c < kWidth; ++c) {
    square[c] =
        c < width ? load_as<Out, Partial>(source + c * job.col_stride, height) : Vector<Out>{};
  }
  transpose(square);
  Out* target = column_target(job, j) + i * job.target_stride;
  RANKFOLD_UNROLL
  for (int r = 0; r < kWidth; ++r) {
    if (r >= height) continue;
    store(target + r * job.target_stride,
          map<Where, Partial>(job.affine, square[r], i + r, j, width));
  }
}

template <Features Where, class In, class Out>
void pack_contiguous_columns(const Pack<In, Out> job) {
  constexpr Index kWidth = kLanes<Out>;
  for (Index j = 0; j < job.cols; j += kWidth) {
    const Index width = least(kWidth, job.cols - j);
    Index i = 0;
    if (width == kWidth) {
      for (; i + kWidth <= job.rows; i += kWidth) {
        pack_square<Where, false>(job, i, j, kWidth, kWidth);
      }
    }
    for (; i < job.rows; i += kWidth) {
      pack_square<Where, true>(job, i, j, least(kWidth, job.rows - i), width);
    }
  }
}

template <Features Where, class In, class Out>
void pack_strided(const Pack<In, Out> job) {
  for (Index i = 0; i < job.rows; ++i) {
    for (Index j = 0; j < job.cols; j += kLanes<Out>) {
      const Index count = least(kLanes<Out>, job.cols - j);
      const In* source = job.source + i * job.row_stride + j * job.col_stride;
      store(column_target(job, j) + i * job.target_stride,
            map<Where, true>(job.affine, gather<Out>(source, job.col_stride, count), i, j, count));
    }
  }
}

template <Features Where, class In, class Out>
void pack_by_layout(const Pack<In, Out>& job) {
  if (job.col_stride == 1) return pack_contiguous_rows<Where>(job);
  if (job.row_stride == 1) return pack_contiguous_columns<Where>(job);
  pack_strided<Where>(job);
}

template <class In, class Out>
void pack(const Pack<In, Out>& job) {
  if (!job.affine.shift) return pack_by_layout<Features::none>(job);
  if (job.features_are_rows) return pack_by_layout<Features::in_rows>(job);
  pack_by_layout<Features::in_columns>(job);
}

}  // namespace
}  // namespace rankfold::kernels

// Matrix products as sums of outer products, held in a tile of registers.
#pragma once

#include "kernels/simd.hpp"

namespace rankfold::kernels {
namespace {

// tile = sum over p of a(:, p) b(p, :). A Partial tile is one vector of `width` lanes.
template <bool Partial, class T, int Rows, int Vectors>
RANKFOLD_INLINE void sum_outer_products(Vector<T> (&tile)[Rows][Vectors], Index depth, const T* a,
                                        Index a_row_stride, Index a_depth_stride, const T* b,
                                        Index b_stride, Index width, Lookahead& ahead) {
  RANKFOLD_UNROLL
  for (int i = 0; i < Rows * Vectors; ++i) tile[i / Vectors][i % Vectors] = Vector<T>{};
  for (Index left = depth; left > 0; left -= kRoundsPerStep) {
    step(ahead, least(left, kRoundsPerStep) * Rows * Vectors);
    RANKFOLD_UNROLL_ROUNDS
    for (Index p = least(left, kRoundsPerStep); p > 0; --p, a += a_depth_stride, b += b_stride) {
      Vector<T> across[Vectors];
      RANKFOLD_UNROLL
      for (int v = 0; v < Vectors; ++v)
        across[v] = in_register(load_as<T, Partial>(b + v * kLanes<T>, width));
      RANKFOLD_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const Vector<T> down = splat(a[r * a_row_stride]);
        RANKFOLD_UNROLL
        for (int v = 0; v < Vectors; ++v) tile[r][v] = multiply_add(down, across[v], tile[r][v]);
      }
    }
  }
}

template <int Rows, int Vectors, bool Partial>
void multiply_tile(const Product& job, Index i, Index j, Lookahead& ahead) {
  const Index width = job.cols - j;
  Doubles tile[Rows][Vectors];
  sum_outer_products<Partial>(tile, job.depth, job.a + i * job.a_row_stride, job.a_row_stride,
                              job.a_depth_stride, job.b + j, job.b_stride, width, ahead);
  const bool assign = job.update == Update::assign;
  const Doubles sign = splat(job.update == Update::subtract ? -1.0 : 1.0);
  const Index stride = job.c_stride;
  double* const corner = job.c + i * stride + j;
  RANKFOLD_UNROLL
  for (int t = 0; t < Rows * Vectors; ++t) {
    double* c = corner + t / Vectors * stride + t % Vectors * kLanes<double>;
    Doubles value = tile[t / Vectors][t % Vectors];
    if (!assign) value = multiply_add(sign, value, load_as<double, Partial>(c, width));
    Partial ? store_first(c, value, width) : store(c, value);
  }
}

template <int Vectors, bool Partial, int Rows = kTileRows>
void multiply_columns(const Product& job, Index i, Index j, Lookahead& ahead) {
  for (; i + Rows <= job.rows; i += Rows) multiply_tile<Rows, Vectors, Partial>(job, i, j, ahead);
  if constexpr (Rows > 1) {
    if (i < job.rows) multiply_columns<Vectors, Partial, Rows / 2>(job, i, j, ahead);
  }
}

void multiply(const Product& job, Lookahead& ahead) {
  constexpr Index kWidth = kLanes<double>;
  Index j = 0;
  for (; j + kPanelWidth<double> <= job.cols; j += kPanelWidth<double>) {
    multiply_columns<kTileVectors, false>(job, 0, j, ahead);
  }
  for (; j + 2 * kWidth <= job.cols; j += 2 * kWidth) multiply_columns<2, false>(job, 0, j, ahead);
  for (; j < job.cols; j += kWidth) {
    j + kWidth <= job.cols ? multiply_columns<1, false>(job, 0, j, ahead)
                           : multiply_columns<1, true>(job, 0, j, ahead);
  }
}

// Sums in the panels' precision, then adds the tile to float64.
template <int Vectors, class T>
void add_cross_tile(Index depth, const T* a, const T* b, double factor, double* c, Index c_stride,
                    Lookahead& ahead) {
  constexpr int kLineDoubles = 8;
  RANKFOLD_UNROLL
  for (int r = 0; r < kTileRows; ++r) {
    RANKFOLD_UNROLL
    for (int j = 0; j < Vectors * kLanes<T>; j += kLineDoubles) {
      __builtin_prefetch(c + r * c_stride + j, 1, 2);
    }
  }
  Vector<T> tile[kTileRows][Vectors];
  sum_outer_products<false>(tile, depth, a, 1, kPanelWidth<T>, b, kPanelWidth<T>, 0, ahead);
  RANKFOLD_UNROLL
  for (int t = 0; t < kTileRows * Vectors; ++t) {
    add_to(c + t / Vectors * c_stride + t % Vectors * kLanes<T>, tile[t / Vectors][t % Vectors],
           factor);
  }
}

template <class T>
void add_cross_products(const Panels<T>& a, const Panels<T>& b, double* c, Index c_stride,
                        Lookahead& ahead) {
  constexpr Index kPanel = kPanelWidth<T>, kWidth = kLanes<T>;
  const bool triangle = a.data == b.data;
  for (Index j = 0; j < b.cols; j += kPanel) {
    const T* across = b.data + j / kPanel * b.panel_stride;
    for (Index i = triangle ? j : 0; i < a.cols; i += kTileRows) {
      const Index end = least(least(j + kPanel, b.cols), triangle ? i + kTileRows : b.cols);
      const Index vectors = (end - j + kWidth - 1) / kWidth;
      const T* down = a.data + i / kPanel * a.panel_stride + i % kPanel;
      const auto add_tile = vectors == 1   ? add_cross_tile<1, T>
                            : vectors == 2 ? add_cross_tile<2, T>
                                           : add_cross_tile<kTileVectors, T>;
      add_tile(a.depth, down, across, a.inverse_gain * b.inverse_gain, c + i * c_stride + j,
               c_stride, ahead);
    }
  }
}

}  // namespace
}  // namespace rankfold::kernels

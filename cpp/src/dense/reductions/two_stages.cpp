#include "dense/reductions/two_stages.hpp"

#include "dense/products.hpp"
#include "dense/reductions/band.hpp"
#include "dense/reductions/panel_reflection.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

// A tile, and its part of each factor, stay in the second-level cache.
constexpr Index kBandTileRows = 48, kBandTileCols = 192;

Span tile_of(const Matrix& a, Range rows, Range cols) {
  return a.block(rows.first, cols.first, rows.count, cols.count);
}

// A step subtracts a product of depth 2 kBand from the rest of the matrix. That waits for the next
// step's pass, which reads each tile anyway. Both factors are indexed as the matrix is.
struct WaitingUpdate {
  explicit WaitingUpdate(const Matrix& matrix)
      : a(matrix), down(a.rows(), 2 * kBand), across(2 * kBand, a.cols()) {}

  void apply_to_panel(Range rows, Range cols) const {
    multiply(down.row_range(rows.first, rows.count), tile_of(across, {0, 2 * kBand}, cols),
             tile_of(a, rows, cols), Update::subtract);
  }

  // Calls use(cols of the tile, tile, lookahead) for each tile of a few rows, once it is updated.
  template <class Use>
  void apply_by_tiles(Range rows, Range cols, Use use) const {
    const Table table{ConstSpan(a)};
    for (Index first = cols.first; first < cols.end(); first += kBandTileCols) {
      const Range own = cols.from(first, kBandTileCols);
      kernels::Lookahead ahead = table.lookahead(rows, cols.from(own.end(), kBandTileCols),
                                                 double(3 * kBand * rows.count * own.count));
      const Span tile = tile_of(a, rows, own);
      multiply_block(down.row_range(rows.first, rows.count), tile_of(across, {0, 2 * kBand}, own),
                     tile, Update::subtract, ahead);
      use(own, tile, ahead);
    }
  }

  const Matrix& a;
  Matrix down, across;
};

// The block right of the band's diagonal block at `first` is the panel's lower triangle.
void set_coupling_block(const Band& band, Index first, ConstSpan panel) {
  for (Index i = 0; i < panel.rows; ++i) {
    for (Index j = 0; j <= std::min(i, panel.cols - 1); ++j) {
      band.set(first + i, first + kBand + j, panel(i, j));
    }
  }
}

// Takes the rows below a panel to A Q = A - P V, with P = A S'. P waits in the update's first half.
// Returns the transpose of the panel's own columns, in which it does not wait.
Matrix reflect_from_right(const WaitingUpdate& update, const PanelReflection& right, Range rest,
                          Range cols) {
  const Matrix s_columns(right.s.span().transposed());
  Matrix columns = Matrix::uninitialised(kBand, rest.count);
  const Index tasks = divide_up(rest.count, kBandTileRows);
  Team(tasks, 6.0 * kBand * double(rest.count * cols.count)).run([&](Index task, int) {
    const Range rows = rest.from(rest.first + task * kBandTileRows, kBandTileRows);
    double storage[kBandTileRows * kBand] = {};
    const Span p = row_major(storage, rows.count, kBand);
    update.apply_by_tiles(rows, cols, [&](Range own, Span tile, kernels::Lookahead& ahead) {
      multiply_block(tile, s_columns.row_range(own.first - cols.first, own.count), p, Update::add,
                     ahead);
    });
    copy(p, tile_of(update.down, rows, {0, kBand}));
    const Span leading = tile_of(update.a, rows, {cols.first, kBand});
    kernels::Lookahead none{};
    multiply_block(p, right.v.block(0, 0, kBand, kBand), leading, Update::subtract, none);
    copy(leading.transposed(), columns.block(0, rows.first - rest.first, kBand, rows.count));
  });
  return columns;
}

// Completes the update for Q'(A - P V) = A - P V - U' Z, with Z = S A - (S P) V.
void reflect_from_left(const WaitingUpdate& update, const PanelReflection& left, ConstSpan v,
                       Range rest, Range cols) {
  constexpr Index kDepth = 48;
  copy(left.v.span().transposed(), tile_of(update.down, rest, {kBand, kBand}));
  const Matrix overlaps = product(left.s, tile_of(update.down, rest, {0, kBand}));
  const Table table{ConstSpan(update.a)};
  const Index tasks = 2 * divide_up(cols.count, 2 * kBandTileCols);
  Team(tasks, 2.0 * kBand * double(rest.count * cols.count)).run([&](Index task, int) {
    const Range own = cols.part(task, tasks, kBand);
    const Span z = tile_of(update.across, {kBand, kBand}, own);
    const ConstSpan own_v = v.col_range(own.first - cols.first, own.count);
    copy(own_v, tile_of(update.across, {0, kBand}, own));
    fill(z, 0);
    kernels::Lookahead ahead{};
    multiply_block(overlaps, own_v, z, Update::subtract, ahead);
    for (Index first = rest.first; first < rest.end(); first += kDepth) {
      const Range rows = rest.from(first, kDepth);
      ahead =
          table.lookahead(rest.from(rows.end(), kDepth), own, double(kBand * kDepth * own.count));
      multiply_block(left.s.block(0, first - rest.first, kBand, rows.count),
                     tile_of(update.a, rows, own), z, Update::add, ahead);
    }
  });
}

// S A, for the rest of a symmetric matrix. Only the tiles on and right of the diagonal are kept up
// to date, and those right of it stand for their mirror images too. Tiles count from the last row,
// so that the diagonal ones stay the same from step to step.
Matrix symmetric_product(const WaitingUpdate& update, const Matrix& s, Range rest) {
  constexpr Index kMostParts = 16;
  const Index parts = count_parts(rest.count, 3 * kBandTileRows, kMostParts);
  const Matrix s_columns(s.span().transposed()), mirrored(rest.count, kBand);
  const Matrix sums = Matrix::uninitialised(parts * kBand, rest.count);
  const auto local = [&](Range range) { return Range{range.first - rest.first, range.count}; };
  Team(parts, 4.0 * kBand * double(rest.count * rest.count)).run([&](Index task, int) {
    const Range sum_rows{task * kBand, kBand};
    const Range from_end = local(rest).part_of_triangle(parts - 1 - task, parts, kBandTileRows);
    fill(sums.row_range(sum_rows.first, kBand), 0);
    for (Index back = from_end.first; back < from_end.end(); back += kBandTileRows) {
      const Index height = from_end.from(back, kBandTileRows).count;
      const Range rows{rest.end() - back - height, height};
      const auto add = [&](Range own, Span tile, kernels::Lookahead& ahead) {
        multiply_block(tile_of(s, {0, kBand}, local(rows)), tile,
                       tile_of(sums, sum_rows, local(own)), Update::add, ahead);
        const Range right = own.from(std::max(own.first, rows.end()), own.count);
        multiply_block(tile_of(update.a, rows, right), tile_of(s_columns, local(right), {0, kBand}),
                       tile_of(mirrored, local(rows), {0, kBand}), Update::add, ahead);
      };
      update.apply_by_tiles(rows, rest.from(rows.first, rest.count), add);
    }
  });
  Matrix total(mirrored.span().transposed());
  for_each_row(kBand, parts * rest.count, [&](Index i) {
    for (Index part = 0; part < parts; ++part) {
      add_into(total.row_range(i, 1), sums.row_range(part * kBand + i, 1));
    }
  });
  return total;
}

}  // namespace

// The matrix ends as a lower band, so it is the transpose that goes to the second stage.
Bidiagonal bidiagonal_through_band(Matrix wide) {
  const Range all_rows{0, wide.rows()}, all_cols{0, wide.cols()};
  const WaitingUpdate update(wide);
  const Band band(wide.rows(), false);
  for (Index first = 0;; first += kBand) {
    const Range rows = all_rows.from(first, kBand), cols = all_cols.from(first, all_cols.count);
    update.apply_to_panel(rows, cols);
    const PanelReflection right(tile_of(wide, rows, cols), kBand);
    for (Index i = first; i < rows.end(); ++i) {
      for (Index j = first; j <= i; ++j) band.set(j, i, wide(i, j));
    }
    const Range rest = all_rows.from(rows.end(), all_rows.count);
    if (rest.count == 0) break;
    const Matrix columns = reflect_from_right(update, right, rest, cols);
    const PanelReflection left(columns, kBand);
    set_coupling_block(band, first, columns);
    reflect_from_left(update, left, right.v.block(0, kBand, kBand, cols.count - kBand), rest,
                      cols.from(rows.end(), cols.count));
  }
  band.chase();
  return {band.diagonal(0), band.diagonal(1)};
}

// With Y = S A and W = Y - (Y S') V / 2, a step takes A to Q'A Q = A - W'V - V'W.
Tridiagonal tridiagonal_through_band(Matrix symmetric) {
  const Range all{0, symmetric.rows()};
  const WaitingUpdate update(symmetric);
  const Band band(all.count, true);
  for (Index first = 0;; first += kBand) {
    const Range rows = all.from(first, kBand), rest = all.from(rows.end(), all.count);
    update.apply_to_panel(rows, all.from(first, all.count));
    for (Index i = first; i < rows.end(); ++i) {
      for (Index j = i; j < rows.end(); ++j) band.set(i, j, symmetric(i, j));
    }
    if (rest.count == 0) break;
    const PanelReflection q(tile_of(symmetric, rows, rest), kBand);
    set_coupling_block(band, first, tile_of(symmetric, rows, rest));
    const Matrix w = symmetric_product(update, q.s, rest), overlaps(kBand, kBand);
    dot_rows(w, q.s, overlaps);
    for (Index i = 0; i < kBand; ++i) scale(overlaps.row(i), kBand, 0.5);
    multiply(overlaps, ConstSpan(q.v), w, Update::subtract);
    for (const Index half : {Index(0), kBand}) {
      copy(half ? w : q.v, tile_of(update.across, {half, kBand}, rest));
      copy((half ? q.v : w).span().transposed(), tile_of(update.down, rest, {half, kBand}));
    }
  }
  band.chase();
  Values couplings = band.diagonal(1);
  std::rotate(couplings.rbegin(), couplings.rbegin() + 1, couplings.rend());
  return {band.diagonal(0), std::move(couplings)};
}

}  // namespace rankfold

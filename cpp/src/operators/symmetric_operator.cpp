#include "operators/symmetric_operator.hpp"

#include "kernels/dispatch.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

// Up to the first size a whole matrix stays in the second-level cache, and up to the second, half.
constexpr Index kLargestReadWhole = 200, kLargestInCache = 640;
constexpr Index kLeastTaskRows = 200, kMostTasks = 64;
constexpr Index kStripRows = 16, kTileCols = 256;  // a tile fits the first-level cache

// Left of the diagonal a tile also stands for its mirror image, so half the matrix is read.
void add_strip(ConstSpan a, Range rows, ConstSpan vectors, Span sums) {
  const Table table(a);
  const Range left{0, rows.first};
  const Span own = sums.col_range(rows.first, rows.count);
  const ConstSpan heads = vectors.col_range(rows.first, rows.count);
  const Index whole =
      rows.count == kStripRows ? vectors.rows - vectors.rows % kernels::kMirroredVectors : 0;
  kernels::Lookahead ahead{};
  for (Index first = 0; first < left.count; first += kTileCols) {
    const Range cols = left.from(first, kTileCols);
    const ConstSpan tile = a.block(rows.first, first, rows.count, cols.count);
    const double fmas = 2 * double(vectors.rows * rows.count * cols.count);
    if (a.rows > kLargestInCache) {
      ahead = cols.end() < left.count
                  ? table.lookahead(rows, left.from(cols.end(), kTileCols), fmas)
                  : table.lookahead(table.all_rows().from(rows.end(), kStripRows),
                                    left.from(0, kTileCols), fmas);
    }
    for (Index v = 0; v < whole; v += kernels::kMirroredVectors) {
      kernels::active().add_mirrored_products(
          {tile.data, tile.rows, tile.cols, tile.row_stride, heads.row(v), &vectors(v, first),
           own.row(v), &sums(v, first), vectors.row_stride, sums.row_stride},
          ahead);
    }
    for (Index v = whole; v < vectors.rows; ++v) {
      double products[kStripRows];
      const Span part = row_major(products, 1, rows.count);
      dot_rows_block(vectors.block(v, first, 1, cols.count), tile, part, ahead);
      add_into(own.row_range(v, 1), part);
      multiply_block(heads.row_range(v, 1), tile, sums.block(v, first, 1, cols.count), Update::add,
                     ahead);
    }
  }
  multiply_block(heads, a.block(rows.first, rows.first, rows.count, rows.count), own, Update::add,
                 ahead);
}

}  // namespace

void SymmetricMatrixOperator::apply(ConstSpan vectors, Span images) {
  const Index n = size();
  if (n <= kLargestReadWhole) return dot_rows(vectors, matrix_, images);
  const Index tasks = count_parts(n, kLeastTaskRows, kMostTasks);
  const Team team(tasks, HUGE_VAL);  // the workers are still awake from the last product
  const Matrix sums = Matrix::uninitialised(team.size() * vectors.rows, n);
  const auto rows_of = [&](Index task) {
    return Range{0, n}.part_of_triangle(task, tasks, kStripRows);
  };
  const auto sums_of = [&](Index task, int member) {
    return sums.block(member * vectors.rows, 0, vectors.rows, rows_of(task).end());
  };
  fill(images, 0);
  team.run_and_merge(
      [&](Index task, int member) {
        fill(sums_of(task, member), 0);
        const Range rows = rows_of(task);
        for (Index first = rows.first; first < rows.end(); first += kStripRows) {
          add_strip(matrix_, rows.from(first, kStripRows), vectors, sums_of(task, member));
        }
      },
      [&](Index task, int member) {
        add_into(images.col_range(0, rows_of(task).end()), sums_of(task, member));
      });
}

}  // namespace rankfold

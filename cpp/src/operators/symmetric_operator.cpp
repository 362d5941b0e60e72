#include "operators/symmetric_operator.hpp"

#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kLargestInCache = 1200;
constexpr Index kStripRows = 24, kTileCols = 480;

// Left of the diagonal a tile also stands for its mirror image, so half the matrix is read.
void add_strip(ConstSpan a, Range rows, ConstSpan vectors, Span sums, Span scratch) {
  const Table table(a);
  const Range left{0, rows.first};
  const Span own = sums.col_range(rows.first, rows.count), part = scratch.col_range(0, rows.count);
  const ConstSpan heads = vectors.col_range(rows.first, rows.count);
  kernels::Lookahead ahead{};
  for (Index first = 0; first < left.count; first += kTileCols) {
    const Range cols = left.from(first, kTileCols);
    const ConstSpan tile = a.block(rows.first, first, rows.count, cols.count);
    const double fmas = 2 * double(vectors.rows * rows.count * cols.count);
    ahead = cols.end() < left.count ? table.lookahead(rows, left.from(cols.end(), kTileCols), fmas)
                                    : table.lookahead(table.all_rows().from(rows.end(), kStripRows),
                                                      left.from(0, kTileCols), fmas);
    multiply_block(heads, tile, sums.col_range(first, cols.count), Update::add, ahead);
    dot_rows_block(vectors.col_range(first, cols.count), tile, part, ahead);
    add_into(own, part);
  }
  multiply_block(heads, a.block(rows.first, rows.first, rows.count, rows.count), own, Update::add,
                 ahead);
}

}  // namespace

void SymmetricMatrixOperator::apply(ConstSpan vectors, Span images) {
  const Index n = size();
  if (n <= kLargestInCache) return dot_rows(vectors, matrix_, images);
  const Index tasks = count_parts(n, 256, 64);
  const Team team(tasks, flops_per_vector() * double(vectors.rows));
  const Matrix sums = Matrix::uninitialised(team.size() * vectors.rows, n);
  const Matrix scratch = Matrix::uninitialised(team.size() * vectors.rows, kStripRows);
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
          add_strip(matrix_, rows.from(first, kStripRows), vectors, sums_of(task, member),
                    scratch.row_range(member * vectors.rows, vectors.rows));
        }
      },
      [&](Index task, int member) {
        add_into(images.col_range(0, rows_of(task).end()), sums_of(task, member));
      });
}

}  // namespace rankfold

#include "operators/scatter_operator.hpp"

#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kBlockEntries = 32 * 1024;
constexpr Index kRowUnit = 12;  // whole tiles of dot products

void fit_shape(Matrix& matrix, Index rows, Index cols) {
  if (matrix.rows() != rows || matrix.cols() != cols) matrix = Matrix::uninitialised(rows, cols);
}

}  // namespace

template <class Use>
void ScatterOperator::sum_over_blocks(ConstSpan vectors, Span total, Use use) {
  const Index n = table_.rows(), d = size();
  // Strided rows are read down the columns, in runs that must span several cache lines.
  const Index least_rows = table_.rows_are_contiguous() && vectors.rows <= 16 ? 1 : 4;
  const Index block_rows =
      std::min(n, kRowUnit * std::clamp<Index>(kBlockEntries / d / kRowUnit, least_rows, 16));
  const Index chunks = count_parts(n, std::max<Index>(128, 2 * block_rows), 64);
  const Team team(chunks, flops_per_vector() * double(vectors.rows + 4));
  scratch_.resize(team.size());
  fill(total, 0);
  team.run_and_merge(
      [&](Index task, int member) {
        Scratch& own = scratch_[member];
        fit_shape(own.block, block_rows, d);
        fit_shape(own.scores, block_rows, vectors.rows);
        fit_shape(own.sum, total.rows, total.cols);
        fill(own.sum, 0);
        const Range chunk = table_.all_rows().part(task, chunks, block_rows);
        for (Index start = chunk.first; start < chunk.end(); start += block_rows) {
          checkpoint();
          const Range rows = chunk.from(start, block_rows);
          const Span block = own.block.row_range(0, rows.count);
          const Span scores = own.scores.row_range(0, rows.count);
          table_.pack(rows, table_.all_cols(), block.data, block.row_stride);
          kernels::Lookahead ahead =
              table_.lookahead(chunk.from(rows.end(), block_rows), table_.all_cols(),
                               2 * double(rows.count * d * vectors.rows));
          dot_rows_block(block, vectors, scores, ahead);
          use(block, scores, own.sum.span(), ahead);
        }
      },
      [&](Index, int member) { add_into(total, scratch_[member].sum); });
}

void ScatterOperator::apply(ConstSpan vectors, Span images) {
  sum_over_blocks(vectors, images,
                  [](Span block, Span scores, Span sum, kernels::Lookahead& ahead) {
                    multiply_block(scores.transposed(), block, sum, Update::add, ahead);
                  });
}

double ScatterOperator::squares_outside(ConstSpan basis) {
  double squares = 0;
  sum_over_blocks(basis, row_major(&squares, 1, 1),
                  [&](Span block, Span scores, Span sum, kernels::Lookahead& ahead) {
                    multiply_block(scores, basis, block, Update::subtract, ahead);
                    for (Index i = 0; i < block.rows; ++i) {
                      sum(0, 0) += dot(block.row(i), block.row(i), block.cols);
                    }
                  });
  return squares;
}

}  // namespace rankfold

#include "dense/reductions/panel_qr.hpp"

#include <optional>

#include "dense/products.hpp"
#include "dense/reductions/panel_reflection.hpp"
#include "dense/scalars.hpp"
#include "runtime/progress.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kQrPanel = 24, kQrRows = 48;
constexpr Index kQrChunk = 96;  // columns that are multiplied while the next ones are fetched

// A panel's reflection, in the form in which the later rows take it.
struct RowUpdate {
  explicit RowUpdate(Span panel) : q(panel, kQrPanel), s_columns(q.s.span().transposed()) {}

  // rows -= (rows S') V, for at most kQrRows of them.
  void apply(Span rows) const {
    double storage[kQrRows * kQrPanel] = {};
    const Span steps = row_major(storage, rows.rows, kQrPanel);
    const Table table{ConstSpan(rows)};
    for (Index first = 0; first < rows.cols; first += kQrChunk) {
      const Range cols = table.all_cols().from(first, kQrChunk);
      kernels::Lookahead ahead =
          table.lookahead(table.all_rows(), table.all_cols().from(cols.end(), kQrChunk),
                          double(rows.rows * kQrChunk * kQrPanel));
      multiply_block(rows.col_range(first, cols.count), s_columns.row_range(first, cols.count),
                     steps, Update::add, ahead);
    }
    const Table vectors{ConstSpan(q.v)};
    for (Index first = 0; first < rows.cols; first += kQrChunk) {
      const Range cols = vectors.all_cols().from(first, kQrChunk);
      kernels::Lookahead ahead =
          vectors.lookahead(vectors.all_rows(), vectors.all_cols().from(cols.end(), kQrChunk),
                            double(rows.rows * kQrChunk * kQrPanel));
      multiply_block(steps, q.v.block(0, first, kQrPanel, cols.count),
                     rows.col_range(first, cols.count), Update::subtract, ahead);
    }
  }

  PanelReflection q;
  Matrix s_columns;
};

// Leaves the L of a = [L 0] Q in the lower triangle. The task that updates the next panel goes on
// to reduce it, so that the other threads do not wait for that.
void make_lower_triangular(Span a) {
  const Range all{0, a.rows};
  std::optional<RowUpdate> current(a.row_range(0, std::min(a.rows, kQrPanel))), next;
  for (Index first = 0; first + kQrPanel < a.rows; first += kQrPanel) {
    const Range rest = all.from(first + kQrPanel, a.rows);
    const Index length = a.cols - first;
    const Range others = rest.from(rest.first + kQrPanel, rest.count);
    const Index parts = std::min(divide_up(others.count, kQrRows), Team::kMostSettledTasks - 1);
    const auto block_of = [&](Range rows) {
      return a.block(rows.first, first, rows.count, length);
    };
    const Team team(1 + parts, 8.0 * kQrPanel * double(rest.count * length));
    team.run_settled([&](Index task, int) {
      const Range own =
          task == 0 ? rest.from(rest.first, kQrPanel) : others.part(task - 1, parts, 8);
      for (Index start = own.first; start < own.end(); start += kQrRows) {
        current->apply(block_of(own.from(start, kQrRows)));
      }
      if (task == 0) next.emplace(block_of(own).col_range(kQrPanel, length - kQrPanel));
    });
    current = std::move(next);
  }
}

}  // namespace

// Columns are held as rows. The factor so far stands before each later block.
Matrix triangular_factor_by_panels(const Table& table) {
  constexpr Index kMostRowsPerColumn = 6;
  const Index n = table.rows(), d = table.cols(), blocks = divide_up(n, kMostRowsPerColumn * d);
  const Index lead = blocks > 1 ? round_up(d, kernels::kMostLanes) : 0;
  const Table columns = table.transposed();
  const Matrix work = Matrix::uninitialised(d, lead + divide_up(n, blocks));
  for (Index block = 0; block < blocks; ++block) {
    const Range rows = table.all_rows().part(block, blocks);
    const Index start = block > 0 ? lead : 0;
    sweep_by_rows(d, rows.count, [&](Range own) {
      for (Index i = own.first; i < own.end() && block > 0; ++i) {
        std::fill(&work(i, i + 1), &work(i, lead), 0.0);
      }
      columns.pack(own, rows, &work(own.first, start), work.stride());
    });
    make_lower_triangular(work.block(0, 0, d, start + rows.count));
    report_progress(double(block + 1) / double(blocks));
  }
  Matrix r = Matrix::uninitialised(d, d);
  assign(r.span(), [&](Index i, Index j) { return j >= i && i < n ? work(j, i) : 0; });
  return r;
}

}  // namespace rankfold

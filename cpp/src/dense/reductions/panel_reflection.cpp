#include "dense/reductions/panel_reflection.hpp"

#include "dense/products.hpp"
#include "dense/reductions/householder.hpp"

namespace rankfold {
namespace {

// So many rows at a time take the earlier reflections as one product, and each other's one by one.
constexpr Index kPanelGroup = 8;

// rows -= (rows V') T V
void apply_block(ConstSpan v, ConstSpan t, Span rows, const Matrix& scratch) {
  if (v.rows == 0 || rows.rows == 0) return;
  const Span overlaps = scratch.block(0, 0, rows.rows, v.rows);
  const Span steps = scratch.block(kPanelGroup, 0, rows.rows, v.rows);
  kernels::Lookahead none{};
  dot_rows_block(rows, v, overlaps, none);
  multiply_block(overlaps, t, steps, Update::assign, none);
  multiply_block(steps, v, rows, Update::subtract, none);
}

}  // namespace

// Q = I - V' T V, so S = T' V.
PanelReflection::PanelReflection(Span panel, Index width)
    : v(Matrix::uninitialised(width, panel.cols)), s(Matrix::uninitialised(width, panel.cols)) {
  const Index length = panel.cols, count = std::min(panel.rows, length);
  const Matrix t(width, width), scratch = Matrix::uninitialised(2 * kPanelGroup, width);
  fill(v.row_range(count, width - count), 0);
  for (Index first = 0; first < panel.rows; first += kPanelGroup) {
    const Range group = Range{0, panel.rows}.from(first, kPanelGroup);
    const Range cleared = Range{0, count}.from(first, kPanelGroup);
    apply_block(v.row_range(0, cleared.first), t.block(0, 0, cleared.first, cleared.first),
                panel.row_range(first, group.count), scratch);
    double taus[kPanelGroup];
    for (Index j = cleared.first; j < cleared.end(); ++j) {
      double *x = panel.row(j), *vector = v.row(j);
      const Reflection h = reflection(x[j], dot(x + j + 1, x + j + 1, length - j - 1));
      for (Index c = 0; c < length; ++c) vector[c] = h.scale * x[c];
      std::fill_n(vector, j, 0.0);
      vector[j] = 1;
      x[j] = h.image;
      apply_block(v.row_range(j, 1), row_major(&(taus[j - first] = h.tau), 1, 1),
                  panel.row_range(j + 1, group.end() - j - 1), scratch);
    }
    const Span overlaps = scratch.block(0, 0, cleared.count, cleared.end());
    kernels::Lookahead none{};
    dot_rows_block(v.row_range(cleared.first, cleared.count), v.row_range(0, cleared.end()),
                   overlaps, none);
    for (Index j = 0; j < cleared.count; ++j) {
      extend_block_reflection(t, first + j, taus[j], overlaps.row(j));
    }
  }
  multiply(t.span().transposed(), ConstSpan(v), s);
}

}  // namespace rankfold

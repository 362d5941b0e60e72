#include "dense/tridiagonalisation.hpp"

#include "dense/householder.hpp"
#include "dense/products.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/team.hpp"

namespace rankfold {

Tridiagonalisation::Tridiagonalisation(ConstSpan symmetric, double factor)
    : taus_(symmetric.rows), tridiagonal_{taus_, taus_} {
  const Index size = symmetric.rows, padded = round_up(size, kernels::kSymmetricBlock);
  work_ = Matrix(padded, padded);
  for (Index i = 0; i < size; ++i) {
    const Index end = std::min(size, round_up(i + 1, kernels::kSymmetricBlock));
    for (Index j = 0; j < end; ++j) work_(i, j) = factor * symmetric(i, j);
  }
  // H A H = A - v w' - w v'. That update waits for the next step's sweep.
  const Matrix scratch(3, padded);
  double *v = scratch.row(0), *w = scratch.row(1), *y = scratch.row(2);
  for (Index i = size - 1; i >= 0; --i) {
    if (i % 16 == 0) checkpoint();
    double* u = work_.row(i);
    const double vi = v[i], wi = w[i];
    for (Index j = 0; j <= i; ++j) u[j] -= vi * w[j] + wi * v[j];
    tridiagonal_.diagonal[i] = u[i];
    std::fill(u + i, u + padded, 0.0);
    if (i == 0) break;

    const Reflection h = reflection(u[i - 1], dot(u, u, i - 1));
    tridiagonal_.couplings[i] = h.image;
    taus_[i] = h.tau;
    scale(u, i - 1, h.scale);
    u[i - 1] = 1;
    v[i] = w[i] = 0;
    kernels::active().symmetric_sweep({work_.row(0), i, work_.stride(), v, w, u, y});
    const double along = h.tau * dot(y, u, i) / 2;
    for (Index j = 0; j < i; ++j) {
      v[j] = u[j];
      w[j] = h.tau * (y[j] - along * u[j]);
    }
  }
}

void Tridiagonalisation::map_back(Span vectors) const {
  constexpr Index kWidth = 16, kTaskRows = 24;
  const Range reflections{1, count_of(taus_) - 1};
  const Index panels = divide_up(reflections.count, kWidth);
  const auto panel = [&](Index p) {
    const Range rows = reflections.from(1 + p * kWidth, kWidth);
    return work_.block(rows.first, 0, rows.count, rows.end() - 1);
  };
  const double squared_size = double(vectors.cols * vectors.cols);

  const Matrix triangles(panels * kWidth, kWidth);
  Team(panels, kWidth * squared_size).run([&](Index p, int) {
    const Span v = panel(p);
    double storage[kWidth * kWidth];
    const Span overlaps = row_major(storage, v.rows, v.rows);
    dot_rows(v, v, overlaps);
    for (Index j = 0; j < v.rows; ++j) {
      extend_block_reflection(triangles.row_range(p * kWidth, kWidth), j, taus_[1 + p * kWidth + j],
                              overlaps.row(j));
    }
  });

  // x -= (x V') T V, panel by panel.
  const Team team(divide_up(vectors.rows, kTaskRows), 2 * double(vectors.rows) * squared_size);
  team.run([&](Index task, int) {
    const Range rows = Range{0, vectors.rows}.from(task * kTaskRows, kTaskRows);
    double overlap_storage[kTaskRows * kWidth], step_storage[kTaskRows * kWidth];
    kernels::Lookahead none{};
    for (Index p = 0; p < panels; ++p) {
      const Span v = panel(p), x = vectors.block(rows.first, 0, rows.count, v.cols);
      const Span overlaps = row_major(overlap_storage, rows.count, v.rows);
      const Span steps = row_major(step_storage, rows.count, v.rows);
      dot_rows_block(x, v, overlaps, none);
      multiply_block(overlaps, triangles.block(p * kWidth, 0, v.rows, v.rows), steps,
                     Update::assign, none);
      multiply_block(steps, v, x, Update::subtract, none);
    }
  });
}

}  // namespace rankfold

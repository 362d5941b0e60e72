#include "dense/reductions/bidiagonalisation.hpp"

#include "dense/products.hpp"
#include "dense/reductions/householder.hpp"
#include "dense/reductions/shared_sweep.hpp"
#include "kernels/dispatch.hpp"

namespace rankfold {

Bidiagonalisation::Bidiagonalisation(Matrix wide)
    : right_(std::move(wide)),
      left_(right_.rows(), right_.rows()),
      right_taus_(right_.rows()),
      left_taus_(right_.rows()),
      bidiagonal_{left_taus_, left_taus_} {
  const Index size = right_.rows(), padded = round_up(right_.cols(), kernels::kMostLanes);
  for (Index i = 0; i < size; ++i) std::fill(&right_(i, right_.cols()), &right_(i, padded), 0.0);
  const Matrix scratch(3, padded);
  const SharedSweep sweeps(size * right_.cols(), padded);
  // A step takes W to W - p v' - u z'. That update waits for the next step's sweep.
  double *p = scratch.row(0), *z = scratch.row(1);
  const double *v = scratch.row(2), *u = v;
  for (Index i = size - 1, last = right_.cols() - 1;; --i, --last) {
    if (i % 16 == 0) checkpoint();
    double* row = right_.row(i);
    const double pi = p[i], ui = u[i];
    for (Index j = 0; j <= last; ++j) row[j] -= pi * v[j] + ui * z[j];
    const Reflection h = reflect_onto_last(row, last + 1);
    std::fill(row + last + 1, row + right_.cols(), 0.0);
    bidiagonal_.diagonal[i] = h.image;
    right_taus_[i] = h.tau;
    if (i == 0) break;

    double* column = left_.row(i);
    const double* y = sweeps.run(i * last, last, [&](Index part, Index parts, double* sum) {
      const Range rows = Range{0, i}.part(part, parts, 8);
      kernels::active().bidiagonal_sweep(
          {right_.row(0), last + 1, right_.stride(), p, v, u, z, row, h.tau, column, sum},
          rows.first, rows.end());
    });
    const double along = dot(column, p, i);
    const Reflection g = reflect_onto_last(column, i);
    bidiagonal_.above[i - 1] = g.image;
    left_taus_[i] = g.tau;
    v = row;
    u = column;
    // z = tau u'(W - p v'), where u = scale (column - image e).
    const double* pivot = right_.row(i - 1);
    const double gain = g.tau * g.scale, of_v = g.image * p[i - 1] - along;
    for (Index j = 0; j < last; ++j) z[j] = gain * (y[j] + of_v * v[j] - g.image * pivot[j]);
    z[last] = 0;
  }
}

void Bidiagonalisation::map_back_left(Span vectors) const {
  const Index count = left_.rows() - 1;
  apply_reflections(left_.block(1, 0, count, count), left_taus_.data() + 1, vectors);
}

void Bidiagonalisation::map_back_right(Span vectors) const {
  apply_reflections(right_, right_taus_.data(), vectors);
}

}  // namespace rankfold

#include "dense/reductions/complex_tridiagonalisation.hpp"

#include "dense/products.hpp"
#include "dense/reductions/shared_sweep.hpp"

namespace rankfold {

ComplexTridiagonalisation::ComplexTridiagonalisation(Matrix a)
    : reflections_(a.rows() - 1, 1),
      phases_(a.rows(), 1.0),
      tridiagonal_{Values(a.rows()), Values(a.rows())} {
  const Index size = a.rows();
  // A step takes row r to A_r - conj(z_r) w - conj(w_r) z. That waits for the next step's sweep,
  // which keeps the lower triangle and the whole of each block on the diagonal.
  const Matrix weights(size, 4), pairs(4, 2 * size), mirrored(size, 2);
  const SharedSweep sweeps(2 * size * size, 4 * size);
  const auto update = [&](Range rows) {
    kernels::Lookahead none{};
    const Span block = a.block(rows.first, 0, rows.count, 2 * rows.end());
    multiply_block(weights.row_range(rows.first, rows.count), pairs.block(0, 0, 4, block.cols),
                   block, Update::subtract, none);
    return block;
  };
  for (Index i = size - 1;; --i) {
    if (i % 16 == 0) checkpoint();
    const Complex* row = complex_row(update({i, 1}), 0);
    tridiagonal_.diagonal[i] = row[i].real();
    if (i == 0) break;
    const ComplexReflection h = reflections_.make(i - 1, row);
    tridiagonal_.couplings[i] = std::abs(h.image);
    phases_[i - 1] = phase_of(times(phases_[i], phase_of(h.image)));

    // It also finds y = w A. An entry left of a diagonal block stands for its mirror image too.
    const Span pair = reflections_.pair(i - 1);
    const Complex* w = complex_row(pair, 0);
    const auto sweep = [&](Index part, Index parts, double* sum) {
      const Range own = Range{0, i}.part_of_triangle(part, parts, kComplexSweepRows);
      std::fill_n(sum, 4 * i, 0.0);
      for (Index first = own.first; first < own.end(); first += kComplexSweepRows) {
        const Span block = update(own.from(first, kComplexSweepRows));
        kernels::Lookahead none{};
        dot_rows_block(block.col_range(0, 2 * first), pair.col_range(0, 2 * first),
                       mirrored.row_range(first, block.rows), none);
        add_weighted_rows(w + first, block, row_major(sum, 2, 2 * i));
      }
    };
    const auto* sums = reinterpret_cast<const Complex*>(sweeps.run(2 * i * i, 4 * i, sweep));
    Complex* z = complex_row(pairs, 2);
    for (Index j = 0; j < i; ++j) {
      z[j] = sums[j] + times_i(sums[i + j]) + conjugate(*complex_row(mirrored, j));
    }
    const double along = h.tau * dot(pairs.row(2), pair.row(0), 2 * i) / 2;
    for (Index j = 0; j < i; ++j) {
      z[j] = h.tau * (z[j] - along * w[j]);
      complex_row(weights, j)[0] = conjugate(z[j]);
      complex_row(weights, j)[1] = conjugate(w[j]);
    }
    copy(pair, pairs);
    complete_pair(pairs.block(2, 0, 2, 2 * i));
  }
}

// The reflections act on rows, and so give left eigenvectors. The right ones are their conjugates.
void ComplexTridiagonalisation::map_back(Span vectors) const {
  reflections_.map_back(vectors, phases_);
  const View<Complex> entries = entries_in<Complex>(vectors);
  assign(entries, [&](Index i, Index j) { return conjugate(entries(i, j)); });
}

}  // namespace rankfold

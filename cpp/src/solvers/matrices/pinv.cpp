// The rank, and the pseudoinverse that follows from it.
#include "dense/products.hpp"
#include "rankfold/svd.hpp"
#include "runtime/require.hpp"
#include "solvers/conventions.hpp"
#include "solvers/stacks.hpp"

namespace rankfold {
namespace {

// Calls use(item, factors, unit, rank).
template <class T, class Use, class Reject>
void for_each_rank(Stack<const T> a, bool with_vectors, const RankOptions& options, Use use,
                   Reject write_nan) {
  require(options.rtol.value_or(0) >= 0 && options.atol >= 0, "A cut-off must not be negative.");
  const Index m = a.first.rows, n = a.first.cols, k = std::min(m, n);
  const Precision input = Table(a.first).precision();
  for_each_svd(
      a, {m, n, with_vectors ? k : 0, with_vectors ? k : 0}, options.on_invalid,
      [](Index, SvdView&) {},
      [&](Index item, const SvdView& factors, double unit) {
        const double rtol = options.rtol ? *options.rtol : default_rtol(input, m, n, factors.s);
        use(item, factors, unit, rank_of(factors.s, k, rtol, options.atol * unit));
      },
      write_nan);
}

template <class T>
void ranks_of(Stack<const T> a, Index* ranks, const RankOptions& options) {
  for_each_rank(
      a, false, options,
      [&](Index item, const SvdView&, double, Index rank) { ranks[item] = rank; },
      [&](Index item) { ranks[item] = -1; });
}

// unit V S^-1 U'. It spoils the shorter factor.
template <class T>
void write_inverse(SvdView factors, double unit, Index rank, View<T> inverse) {
  if (factors.u.rows < factors.vh.cols) {
    factors = factors.transposed();
    inverse = inverse.transposed();
  }
  const Span u = factors.u.col_range(0, rank), vh = factors.vh.row_range(0, rank);
  for (Index p = 0; p < rank; ++p) {
    const double reciprocal = 1 / factors.s[p];
    for (Index i = 0; i < vh.cols; ++i) vh(p, i) *= reciprocal;
  }
  if (u.rows * vh.cols * rank < 1000) {
    return assign(inverse, [&](Index i, Index j) {
      double sum = 0;
      for (Index p = 0; p < rank; ++p) sum += vh(p, i) * u(j, p);
      return sum * unit;
    });
  }
  const Matrix transposed = Matrix::uninitialised(u.rows, vh.cols);
  multiply_rows(ConstSpan(u), vh, transposed);
  assign(inverse, [&](Index i, Index j) { return transposed(j, i) * unit; });
}

template <class T>
void pinv_of(Stack<const T> a, Stack<T> inverse, const RankOptions& options) {
  require(has_shape(inverse, a.count, a.first.cols, a.first.rows),
          "The pseudoinverse of an m x n matrix must be n x m, for each item.");
  if (a.first.rows == 0 || a.first.cols == 0) return;
  for_each_rank(
      a, true, options,
      [&](Index item, const SvdView& factors, double unit, Index rank) {
        write_inverse(factors, unit, rank, inverse[item]);
      },
      [&](Index item) { fill_with_nan(inverse[item]); });
}

}  // namespace

void matrix_rank(Stack<const float> a, Index* ranks, const RankOptions& options) {
  ranks_of(a, ranks, options);
}
void matrix_rank(Stack<const double> a, Index* ranks, const RankOptions& options) {
  ranks_of(a, ranks, options);
}

void pinv(Stack<const float> a, Stack<float> inverse, const RankOptions& options) {
  pinv_of(a, inverse, options);
}
void pinv(Stack<const double> a, Stack<double> inverse, const RankOptions& options) {
  pinv_of(a, inverse, options);
}

}  // namespace rankfold

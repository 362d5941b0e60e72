#include "rankfold/svd.hpp"

#include "runtime/require.hpp"
#include "solvers/conventions.hpp"
#include "solvers/stacks.hpp"

namespace rankfold {
namespace {

// Left vectors follow their right ones. Those without a partner obey the sign rule themselves.
template <class T>
inline void write_signed(const SvdView& from, Index rank, double* signs, View<T> u, View<T> vh) {
  for (Index j = 0; j < std::max(from.u.cols, from.vh.rows); ++j) {
    signs[j] = j < rank || j < from.vh.rows
                   ? conventional_sign(from.vh.row(j), from.vh.cols, from.vh.col_stride)
                   : conventional_sign(&from.u(0, j), from.u.rows, from.u.row_stride);
  }
  // Adding 0 turns negative zeros into positive ones.
  assign(u, [&](Index i, Index j) { return signs[j] * from.u(i, j) + 0.0; });
  assign(vh, [&](Index i, Index j) { return signs[i] * from.vh(i, j) + 0.0; });
}

template <class T>
void svd_of(Stack<const T> a, Stack<T> u, T* s, Stack<T> vh, OnInvalid on_invalid) {
  const Index m = a.first.rows, n = a.first.cols, k = std::min(m, n);
  require(u.count == 0 || has_shape(u, a.count, m, k) || has_shape(u, a.count, m, m),
          "u must be m x min(m, n) or m x m, for each item.");
  require(vh.count == 0 || has_shape(vh, a.count, k, n) || has_shape(vh, a.count, n, n),
          "vh must be min(m, n) x n or n x n, for each item.");
  if (u.count == 0) u = {};
  if (vh.count == 0) vh = {};
  const SvdShape shape{m, n, u.first.cols, std::max(vh.first.rows, std::min(u.first.cols, k))};
  const auto place = [&]([[maybe_unused]] Index item, [[maybe_unused]] SvdView& factors) {
    if constexpr (std::is_same_v<T, double>) factors = {u[item], nullptr, vh[item]};
  };
  const auto use = [&](Index item, const SvdView& factors, double unit) {
    for (Index j = 0; j < k; ++j) s[item * k + j] = T(factors.s[j] / unit);
    constexpr Index kFew = 64;
    double few[kFew];
    const Index vectors = std::max(shape.left, shape.right);
    Values many(vectors > kFew ? vectors : 0);
    write_signed(factors, k, vectors > kFew ? many.data() : few, u[item], vh[item]);
  };
  for_each_svd(a, shape, on_invalid, place, use, [&](Index item) {
    for (const View<T> part : {u[item], row_major(s + item * k, 1, k), vh[item]})
      fill_with_nan(part);
  });
}

}  // namespace

void svd(Stack<const float> a, Stack<float> u, float* s, Stack<float> vh, OnInvalid on_invalid) {
  svd_of(a, u, s, vh, on_invalid);
}

void svd(Stack<const double> a, Stack<double> u, double* s, Stack<double> vh,
         OnInvalid on_invalid) {
  svd_of(a, u, s, vh, on_invalid);
}

}  // namespace rankfold
